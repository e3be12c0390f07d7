format: 1
name: shufflenet-v1
about: Grouping the 1×1 convolutions buys more channels, and a shuffle keeps the groups in touch (1×, eight groups).
year: 2017
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 24, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: shuffle-v1, channels: 384, stride: 2, groups: 8, group_input: false, id: entry}
  - {block: shuffle-v1, channels: 384, groups: 8, repeat: 3, id: stage2}
  - {block: shuffle-v1, channels: 768, stride: 2, groups: 8, repeat: 8, id: stage3}
  - {block: shuffle-v1, channels: 1536, stride: 2, groups: 8, repeat: 4, id: stage4}
  - {block: classifier, id: head}
