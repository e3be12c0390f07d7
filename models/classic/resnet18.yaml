format: 1
name: resnet18
about: Each pair of convolutions learns a correction to its input, so more depth no longer hurts.
year: 2015
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: residual, channels: 64, repeat: 2, id: stage1}
  - {block: residual, channels: 128, stride: 2, repeat: 2, id: stage2}
  - {block: residual, channels: 256, stride: 2, repeat: 2, id: stage3}
  - {block: residual, channels: 512, stride: 2, repeat: 2, id: stage4}
  - {block: classifier, id: head}
