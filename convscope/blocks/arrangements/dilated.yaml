title: Dilated convolution
family: Basic
about: Spreads the kernel's taps apart, to see further with no more weights.
paper: Yu and Koltun, "Multi-Scale Context Aggregation by Dilated Convolutions", 2016
url: https://arxiv.org/abs/1511.07122
options: {channels: 32, kernel: 3, stride: 1, dilation: 2}
layers:
  - {block: conv, channels: $channels, kernel: $kernel, stride: $stride, dilation: $dilation, id: conv}
