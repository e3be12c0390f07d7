format: 1
name: tiny-google2net
about: GoogLe2Net's ResFRI block, with addition and pruned passages, at a size that trains in about a minute.
year: 2023
input: [3, 32, 32]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: resfri, channels: 32, stride: 2, id: block1}
  - {block: resfri, channels: 64, stride: 2, id: block2}
  - {block: resfri, channels: 128, stride: 2, id: block3}
  - {block: classifier, id: head}
