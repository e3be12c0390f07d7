format: 1
name: efficientnet-b0
about: A searched base network, meant to grow in width, depth and resolution together.
year: 2019
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 32, stride: 2, activation: silu, id: stem}
  - {block: mbconv, channels: 16, expansion: 1, id: blocks1}
  - {block: mbconv, channels: 24, stride: 2, repeat: 2, id: blocks2}
  - {block: mbconv, channels: 40, kernel: 5, stride: 2, repeat: 2, id: blocks3}
  - {block: mbconv, channels: 80, stride: 2, repeat: 3, id: blocks4}
  - {block: mbconv, channels: 112, kernel: 5, repeat: 3, id: blocks5}
  - {block: mbconv, channels: 192, kernel: 5, stride: 2, repeat: 4, id: blocks6}
  - {block: mbconv, channels: 320, id: blocks7}
  - {block: conv, channels: 1280, kernel: 1, activation: silu, id: widen}
  - {block: classifier, dropout: 0.2, id: head}
