format: 1
name: tiny-condensenext
about: CondenseNeXt with nine layers in place of 42, small enough to watch as it condenses.
year: 2022
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 32, stride: 2, norm: none, activation: none, bias: false, id: stem}
  - {block: condense, growth: 8, separable: true, activation: relu6, repeat: 3, id: dense1}
  - {block: pool, mode: average, id: pool1}
  - {block: condense, growth: 16, separable: true, activation: relu6, repeat: 3, id: dense2}
  - {block: pool, mode: average, id: pool2}
  - {block: condense, growth: 32, separable: true, activation: relu6, repeat: 3, id: dense3}
  - {block: norm, id: norm}
  - {block: activation, activation: relu6, id: relu}
  - {block: condensed-classifier, id: head}
