format: 1
name: alexnet
about: ReLU and dropout let a much larger LeNet learn ImageNet; the widths are those of torchvision's one-GPU version.
year: 2012
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 11, stride: 4, padding: 2, norm: none, id: conv1}
  - {block: pool, kernel: 3, id: pool1}
  - {block: conv, channels: 192, kernel: 5, norm: none, id: conv2}
  - {block: pool, kernel: 3, id: pool2}
  - {block: conv, channels: 384, norm: none, id: conv3}
  - {block: conv, channels: 256, norm: none, repeat: 2, id: conv4}
  - {block: pool, kernel: 3, id: pool3}
  - {block: linear, channels: 4096, dropout: 0.5, repeat: 2, id: hidden}
  - {block: classifier, id: head}
