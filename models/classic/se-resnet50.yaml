format: 1
name: se-resnet50
about: A small gate in each block weighs the channels by what the whole image shows.
year: 2017
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: bottleneck, channels: 256, attention: se, repeat: 3, id: stage1}
  - {block: bottleneck, channels: 512, stride: 2, attention: se, repeat: 4, id: stage2}
  - {block: bottleneck, channels: 1024, stride: 2, attention: se, repeat: 6, id: stage3}
  - {block: bottleneck, channels: 2048, stride: 2, attention: se, repeat: 3, id: stage4}
  - {block: classifier, id: head}
