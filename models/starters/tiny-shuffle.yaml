format: 1
name: tiny-shuffle
about: Each block convolves half the channels, then shuffles them.
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: shuffle, channels: 32, stride: 2, id: block1}
  - {block: shuffle, channels: 32, id: block2}
  - {block: shuffle, channels: 64, stride: 2, id: block3}
  - {block: shuffle, channels: 64, id: block4}
  - {block: shuffle, channels: 128, stride: 2, id: block5}
  - {block: classifier, id: head}
