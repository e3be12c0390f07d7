title: GSConv
family: Light
about: Computes half the maps in full, filters them depthwise for the other half, and interleaves the two.
paper: Li et al., "Slim-neck by GSConv", 2022
url: https://arxiv.org/abs/2206.02424
options: {channels: 32, kernel: 1, stride: 1, activation: relu}
help:
  channels: {text: How many feature maps the block gives. It must be even., low: 2, width: true}
layers:
  - {block: conv, channels: $channels // 2, kernel: $kernel, stride: $stride, activation: $activation, id: full}
  - {block: conv, channels: $channels - $channels // 2, groups: $channels // 2, kernel: 5, activation: $activation, id: cheap}
  - {block: concat, from: [full, cheap], id: stack}
  - {block: channel-shuffle, id: shuffle}
