format: 1
name: google2net-split-concat
about: GoogLe2Net with concatenation, made lighter by giving each branch only a share of the channels.
year: 2023
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 192, bias: true, id: stem}
  - {block: split-resfri, widths: [64, 96, 128, 16, 32, 32], passages: concat, id: block3a}
  - {block: split-resfri, widths: [128, 128, 192, 32, 96, 64], passages: concat, id: block3b}
  - {block: pool, kernel: 3, padding: 1, id: pool3}
  - {block: split-resfri, widths: [192, 96, 208, 16, 48, 64], passages: concat, id: block4a}
  - {block: split-resfri, widths: [160, 112, 224, 24, 64, 64], passages: concat, id: block4b}
  - {block: split-resfri, widths: [128, 128, 256, 24, 64, 64], passages: concat, id: block4c}
  - {block: split-resfri, widths: [112, 144, 288, 32, 64, 64], passages: concat, id: block4d}
  - {block: split-resfri, widths: [256, 160, 320, 32, 128, 128], passages: concat, id: block4e}
  - {block: pool, kernel: 3, padding: 1, id: pool4}
  - {block: split-resfri, widths: [256, 160, 320, 32, 128, 128], passages: concat, id: block5a}
  - {block: split-resfri, widths: [384, 192, 384, 48, 128, 128], passages: concat, id: block5b}
  - {block: classifier, id: head}
