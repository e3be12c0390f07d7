format: 1
name: shufflenet-v2
about: Designed for measured speed, not MACs, with equal widths, no groups and half the channels left alone (1×).
year: 2018
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 24, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: shuffle, channels: 116, stride: 2, repeat: 4, id: stage2}
  - {block: shuffle, channels: 232, stride: 2, repeat: 8, id: stage3}
  - {block: shuffle, channels: 464, stride: 2, repeat: 4, id: stage4}
  - {block: conv, channels: 1024, kernel: 1, id: widen}
  - {block: classifier, id: head}
