format: 1
name: nin
about: A small MLP at every pixel, and global average pooling in place of fully connected layers.
year: 2013
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 192, kernel: 5, norm: none, id: window1}
  - {block: conv, channels: 160, kernel: 1, norm: none, id: mlp1a}
  - {block: conv, channels: 96, kernel: 1, norm: none, id: mlp1b}
  - {block: pool, kernel: 3, ceil: true, id: pool1}
  - {block: dropout, id: drop1}
  - {block: nin, channels: 192, kernel: 5, norm: none, id: mlpconv2}
  - {block: pool, mode: average, kernel: 3, ceil: true, id: pool2}
  - {block: dropout, id: drop2}
  - {block: conv, channels: 192, norm: none, id: window3}
  - {block: conv, channels: 192, kernel: 1, norm: none, id: mlp3}
  - {block: classifier, class_maps: true, id: head}
