format: 1
name: vgg16
about: Nothing but 3×3 convolutions, since a stack of small kernels sees as far as a large one for less.
year: 2014
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, norm: none, repeat: 2, id: stage1}
  - {block: pool, id: pool1}
  - {block: conv, channels: 128, norm: none, repeat: 2, id: stage2}
  - {block: pool, id: pool2}
  - {block: conv, channels: 256, norm: none, repeat: 3, id: stage3}
  - {block: pool, id: pool3}
  - {block: conv, channels: 512, norm: none, repeat: 3, id: stage4}
  - {block: pool, id: pool4}
  - {block: conv, channels: 512, norm: none, repeat: 3, id: stage5}
  - {block: pool, id: pool5}
  - {block: linear, channels: 4096, id: hidden1}
  - {block: linear, channels: 4096, dropout: 0.5, id: hidden2}
  - {block: classifier, dropout: 0.5, id: head}
