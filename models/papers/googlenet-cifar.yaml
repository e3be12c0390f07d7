format: 1
name: googlenet-cifar
about: The GoogLeNet for small images that GoogLe2Net modifies. Without passages or a residual link, a ResFRI block is its Inception block.
year: 2014
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 192, bias: true, id: stem}
  - {block: resfri, widths: [64, 96, 128, 16, 32, 32], passages: none, residual: false, id: block3a}
  - {block: resfri, widths: [128, 128, 192, 32, 96, 64], passages: none, residual: false, id: block3b}
  - {block: pool, kernel: 3, padding: 1, id: pool3}
  - {block: resfri, widths: [192, 96, 208, 16, 48, 64], passages: none, residual: false, id: block4a}
  - {block: resfri, widths: [160, 112, 224, 24, 64, 64], passages: none, residual: false, id: block4b}
  - {block: resfri, widths: [128, 128, 256, 24, 64, 64], passages: none, residual: false, id: block4c}
  - {block: resfri, widths: [112, 144, 288, 32, 64, 64], passages: none, residual: false, id: block4d}
  - {block: resfri, widths: [256, 160, 320, 32, 128, 128], passages: none, residual: false, id: block4e}
  - {block: pool, kernel: 3, padding: 1, id: pool4}
  - {block: resfri, widths: [256, 160, 320, 32, 128, 128], passages: none, residual: false, id: block5a}
  - {block: resfri, widths: [384, 192, 384, 48, 128, 128], passages: none, residual: false, id: block5b}
  - {block: classifier, id: head}
