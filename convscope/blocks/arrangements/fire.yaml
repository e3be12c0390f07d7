title: Fire
family: Multi-branch
about: Squeezes the channels with a 1×1 convolution, then expands them with a 1×1 beside a 3×3.
paper: Iandola et al., "SqueezeNet", 2016
url: https://arxiv.org/abs/1602.07360
options: {channels: 32, stride: 1, reduction: 8, norm: batch}
help:
  channels: {text: How many feature maps the block gives., low: 2, width: true}
layers:
  - {block: conv, channels: $channels / $reduction, kernel: 1, norm: $norm, id: squeeze}
  - {block: conv, channels: $channels // 2, kernel: 1, stride: $stride, norm: $norm, id: point}
  - {block: conv, channels: $channels - $channels // 2, stride: $stride, norm: $norm, from: squeeze, id: window}
  - {block: concat, from: [point, window], id: stack}
