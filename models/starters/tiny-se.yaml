format: 1
name: tiny-se
about: Residual blocks with a gate that weighs the channels.
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: residual, channels: 32, stride: 2, attention: se, id: block1}
  - {block: residual, channels: 32, attention: se, id: block2}
  - {block: residual, channels: 64, stride: 2, attention: se, id: block3}
  - {block: residual, channels: 64, attention: se, id: block4}
  - {block: residual, channels: 128, stride: 2, attention: se, id: block5}
  - {block: classifier, id: head}
