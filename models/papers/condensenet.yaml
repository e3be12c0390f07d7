format: 1
name: condensenet
about: A DenseNet that learns which of its connections to keep. Costs are those after condensing.
year: 2018
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 16, norm: none, activation: none, bias: false, id: stem}
  - {block: condense, growth: 8, repeat: 14, id: dense1}
  - {block: pool, mode: average, id: pool1}
  - {block: condense, growth: 16, repeat: 14, id: dense2}
  - {block: pool, mode: average, id: pool2}
  - {block: condense, growth: 32, repeat: 14, id: dense3}
  - {block: norm, id: norm}
  - {block: activation, id: relu}
  - {block: condensed-classifier, id: head}
