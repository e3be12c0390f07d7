format: 1
name: pdnet-table2-standard
about: The control in PDNet's Table 2, of five standard convolutions; the table counts no classifier.
year: 2025
input: [3, 640, 640]
classes: 10
layers:
  - {block: conv, channels: 16, id: layer1}
  - {block: pool, id: pool1}
  - {block: conv, channels: 32, id: layer2}
  - {block: pool, id: pool2}
  - {block: conv, channels: 64, id: layer3}
  - {block: pool, id: pool3}
  - {block: conv, channels: 128, id: layer4}
  - {block: pool, id: pool4}
  - {block: conv, channels: 256, id: layer5}
  - {block: pool, id: pool5}
  - {block: classifier, id: head}
