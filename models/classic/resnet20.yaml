format: 1
name: resnet20
about: The smallest ResNet for CIFAR-10, here with 1×1 projections where the paper's shortcuts pad with zeros.
year: 2015
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: residual, channels: 16, repeat: 3, id: stage1}
  - {block: residual, channels: 32, stride: 2, repeat: 3, id: stage2}
  - {block: residual, channels: 64, stride: 2, repeat: 3, id: stage3}
  - {block: classifier, id: head}
