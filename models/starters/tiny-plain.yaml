format: 1
name: tiny-plain
about: 'Standard 3×3 convolutions: the control for every other starter.'
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: conv, channels: 32, stride: 2, id: block1}
  - {block: conv, channels: 32, id: block2}
  - {block: conv, channels: 64, stride: 2, id: block3}
  - {block: conv, channels: 64, id: block4}
  - {block: conv, channels: 128, stride: 2, id: block5}
  - {block: classifier, id: head}
