format: 1
name: tiny-residual
about: Each block learns a correction to its input.
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: residual, channels: 32, stride: 2, id: block1}
  - {block: residual, channels: 32, id: block2}
  - {block: residual, channels: 64, stride: 2, id: block3}
  - {block: residual, channels: 64, id: block4}
  - {block: residual, channels: 128, stride: 2, id: block5}
  - {block: classifier, id: head}
