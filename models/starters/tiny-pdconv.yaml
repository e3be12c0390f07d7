format: 1
name: tiny-pdconv
about: Each block computes half its maps and derives the rest cheaply.
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: pdconv, channels: 32, kernel: 3, stride: 2, id: block1}
  - {block: pdconv, channels: 32, kernel: 3, id: block2}
  - {block: pdconv, channels: 64, kernel: 3, stride: 2, id: block3}
  - {block: pdconv, channels: 64, kernel: 3, id: block4}
  - {block: pdconv, channels: 128, kernel: 3, stride: 2, id: block5}
  - {block: classifier, id: head}
