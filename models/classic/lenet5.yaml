format: 1
name: lenet5
about: Convolution and pooling in turn, then fully connected layers, all trained by back-propagation.
year: 1998
input: [1, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 6, kernel: 5, padding: 0, norm: none, activation: tanh, id: c1}
  - {block: pool, mode: average, id: s2}
  - {block: conv, channels: 16, kernel: 5, padding: 0, norm: none, activation: tanh, id: c3}
  - {block: pool, mode: average, id: s4}
  - {block: linear, channels: 120, activation: tanh, id: c5}
  - {block: linear, channels: 84, activation: tanh, id: f6}
  - {block: classifier, id: head}
