title: Network in network
family: Basic
about: Follows a convolution with two 1×1 ones, which are a small MLP at every pixel.
paper: Lin et al., "Network in Network", 2014
url: https://arxiv.org/abs/1312.4400
options: {channels: 32, kernel: 3, stride: 1, norm: batch}
layers:
  - {block: conv, channels: $channels, kernel: $kernel, stride: $stride, norm: $norm, id: window}
  - {block: conv, channels: $channels, kernel: 1, norm: $norm, repeat: 2, id: mlp}
