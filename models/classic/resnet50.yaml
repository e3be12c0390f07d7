format: 1
name: resnet50
about: Bottlenecks keep a deep residual network affordable, by running each 3×3 on a quarter of the channels.
year: 2015
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: bottleneck, channels: 256, repeat: 3, id: stage1}
  - {block: bottleneck, channels: 512, stride: 2, repeat: 4, id: stage2}
  - {block: bottleneck, channels: 1024, stride: 2, repeat: 6, id: stage3}
  - {block: bottleneck, channels: 2048, stride: 2, repeat: 3, id: stage4}
  - {block: classifier, id: head}
