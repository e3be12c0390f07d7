title: Depthwise-separable convolution
family: Light
about: Filters each channel alone, then mixes the channels with a 1×1 convolution.
paper: Howard et al., "MobileNets", 2017
url: https://arxiv.org/abs/1704.04861
options: {channels: 32, kernel: 3, stride: 1, norm: batch, activation: relu}
layers:
  - {block: conv, channels: $in, groups: $in, kernel: $kernel, stride: $stride, norm: $norm, activation: $activation, id: depthwise}
  - {block: conv, channels: $channels, kernel: 1, norm: $norm, activation: $activation, id: pointwise}
