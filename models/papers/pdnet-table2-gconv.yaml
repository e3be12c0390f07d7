format: 1
name: pdnet-table2-gconv
about: PDNet's Table 2 with 16 groups in every layer but the first, which has none.
year: 2025
input: [3, 640, 640]
classes: 10
layers:
  - {block: conv, channels: 16, id: layer1}
  - {block: pool, id: pool1}
  - {block: conv, channels: 32, groups: 16, id: layer2}
  - {block: pool, id: pool2}
  - {block: conv, channels: 64, groups: 16, id: layer3}
  - {block: pool, id: pool3}
  - {block: conv, channels: 128, groups: 16, id: layer4}
  - {block: pool, id: pool4}
  - {block: conv, channels: 256, groups: 16, id: layer5}
  - {block: pool, id: pool5}
  - {block: classifier, id: head}
