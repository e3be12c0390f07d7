format: 1
name: tiny-inception
about: Each block tries several kernel sizes side by side.
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: inception, channels: 32, stride: 2, id: block1}
  - {block: inception, channels: 32, id: block2}
  - {block: inception, channels: 64, stride: 2, id: block3}
  - {block: inception, channels: 64, id: block4}
  - {block: inception, channels: 128, stride: 2, id: block5}
  - {block: classifier, id: head}
