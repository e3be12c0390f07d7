format: 1
name: condensenext-v2
about: CondenseNet with separable convolutions and ReLU6, built from the paper's text. Its published 0.16 M parameters and 23.8 M operations cannot be reproduced.
year: 2022
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 16, norm: none, activation: none, bias: false, id: stem}
  - {block: condense, growth: 8, separable: true, activation: relu6, repeat: 14, id: dense1}
  - {block: pool, mode: average, id: pool1}
  - {block: condense, growth: 16, separable: true, activation: relu6, repeat: 14, id: dense2}
  - {block: pool, mode: average, id: pool2}
  - {block: condense, growth: 32, separable: true, activation: relu6, repeat: 14, id: dense3}
  - {block: norm, id: norm}
  - {block: activation, activation: relu6, id: relu}
  - {block: condensed-classifier, id: head}
