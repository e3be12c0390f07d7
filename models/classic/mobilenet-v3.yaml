format: 1
name: mobilenet-v3
about: A searched MobileNet with channel gates and hard-swish, tuned for time on a phone (the large version).
year: 2019
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 16, stride: 2, activation: hardswish, id: stem}
  - {block: inverted-residual, channels: 16, expansion: 1, activation: relu, id: blocks1}
  - {block: inverted-residual, channels: 24, stride: 2, expansion: 4, activation: relu, id: blocks2}
  - {block: inverted-residual, channels: 24, expansion: 3, activation: relu, id: blocks3}
  - {block: inverted-residual, channels: 40, kernel: 5, stride: 2, expansion: 3, attention: hard-se, activation: relu, repeat: 3, id: blocks4}
  - {block: inverted-residual, channels: 80, stride: 2, activation: hardswish, id: blocks5}
  - {block: inverted-residual, channels: 80, expansion: 2.5, activation: hardswish, id: blocks6}
  - {block: inverted-residual, channels: 80, expansion: 2.3, activation: hardswish, repeat: 2, id: blocks7}
  - {block: inverted-residual, channels: 112, attention: hard-se, activation: hardswish, repeat: 2, id: blocks8}
  - {block: inverted-residual, channels: 160, kernel: 5, stride: 2, attention: hard-se, activation: hardswish, repeat: 3, id: blocks9}
  - {block: conv, channels: 960, kernel: 1, activation: hardswish, id: widen}
  - {block: global-pool, id: pool}
  - {block: linear, channels: 1280, activation: hardswish, id: hidden}
  - {block: classifier, dropout: 0.2, id: head}
