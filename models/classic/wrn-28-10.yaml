format: 1
name: wrn-28-10
about: A residual network ten times as wide matches a far deeper one, and trains faster.
year: 2016
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 16, norm: none, activation: none, bias: false, id: stem}
  - {block: wide, channels: 160, repeat: 4, id: stage1}
  - {block: wide, channels: 320, stride: 2, repeat: 4, id: stage2}
  - {block: wide, channels: 640, stride: 2, repeat: 4, id: stage3}
  - {block: norm, id: norm}
  - {block: activation, id: relu}
  - {block: classifier, id: head}
