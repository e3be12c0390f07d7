format: 1
name: pdnet-table2-dwconv
about: PDNet's Table 2 with a depthwise and a 1×1 convolution in each layer.
year: 2025
input: [3, 640, 640]
classes: 10
blocks:
  separable-relu:
    about: As the table counts it, with biases, no normalisation and one activation at the end.
    options: {channels: 16}
    layers:
      - {block: separable, channels: $channels, norm: none, activation: none, id: conv}
      - {block: activation, id: relu}
layers:
  - {block: separable-relu, channels: 16, id: layer1}
  - {block: pool, id: pool1}
  - {block: separable-relu, channels: 32, id: layer2}
  - {block: pool, id: pool2}
  - {block: separable-relu, channels: 64, id: layer3}
  - {block: pool, id: pool3}
  - {block: separable-relu, channels: 128, id: layer4}
  - {block: pool, id: pool4}
  - {block: separable-relu, channels: 256, id: layer5}
  - {block: pool, id: pool5}
  - {block: classifier, id: head}
