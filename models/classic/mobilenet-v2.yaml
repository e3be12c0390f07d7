format: 1
name: mobilenet-v2
about: Shortcuts link narrow, linear layers, and the filtering happens in wide ones between them.
year: 2018
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 32, stride: 2, activation: relu6, id: stem}
  - {block: inverted-residual, channels: 16, expansion: 1, id: blocks1}
  - {block: inverted-residual, channels: 24, stride: 2, repeat: 2, id: blocks2}
  - {block: inverted-residual, channels: 32, stride: 2, repeat: 3, id: blocks3}
  - {block: inverted-residual, channels: 64, stride: 2, repeat: 4, id: blocks4}
  - {block: inverted-residual, channels: 96, repeat: 3, id: blocks5}
  - {block: inverted-residual, channels: 160, stride: 2, repeat: 3, id: blocks6}
  - {block: inverted-residual, channels: 320, id: blocks7}
  - {block: conv, channels: 1280, kernel: 1, activation: relu6, id: widen}
  - {block: classifier, dropout: 0.2, id: head}
