format: 1
name: mobilenet-v1
about: Depthwise-separable convolutions do the work of standard ones for about a ninth of the MACs.
year: 2017
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 32, stride: 2, id: stem}
  - {block: separable, channels: 64, id: stage1}
  - {block: separable, channels: 128, stride: 2, repeat: 2, id: stage2}
  - {block: separable, channels: 256, stride: 2, repeat: 2, id: stage3}
  - {block: separable, channels: 512, stride: 2, repeat: 6, id: stage4}
  - {block: separable, channels: 1024, stride: 2, repeat: 2, id: stage5}
  - {block: classifier, id: head}
