title: DSConv
family: Light
about: A depthwise and a 1×1 convolution with nothing between them. This is DSConv as the PDNet paper describes it, not the distribution-shifting convolution of the same name.
paper: Wang et al., "PDNet by Partial Deep Convolution", 2025
url: https://doi.org/10.3390/electronics14030591
options: {channels: 32, kernel: 3, stride: 1, activation: relu}
layers:
  - {block: conv, channels: $in, groups: $in, kernel: $kernel, stride: $stride, norm: none, activation: none, bias: false, id: depthwise}
  - {block: conv, channels: $channels, kernel: 1, activation: $activation, id: pointwise}
