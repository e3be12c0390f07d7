title: Grouped convolution
family: Basic
about: Cuts the channels into groups that are convolved apart, which divides the cost by their number.
paper: Krizhevsky et al., "ImageNet Classification with Deep Convolutional Neural Networks", 2012
url: https://doi.org/10.1145/3065386
options: {channels: 32, kernel: 3, stride: 1, groups: 4}
layers:
  - {block: conv, channels: $channels, kernel: $kernel, stride: $stride, groups: $groups, id: conv}
