format: 1
name: lenet5-psnc
about: LeNet-5 after POSS-CNN's PSNC. Larger kernels shrink the map that is flattened, so it has fewer parameters, but more MACs.
year: 2023
input: [1, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 6, kernel: 7, padding: 0, norm: none, activation: tanh, id: c1}
  - {block: pool, mode: average, id: s2}
  - {block: conv, channels: 16, kernel: 7, padding: 0, norm: none, activation: tanh, id: c3}
  - {block: pool, mode: average, id: s4}
  - {block: linear, channels: 120, activation: tanh, id: c5}
  - {block: linear, channels: 100, activation: tanh, id: f6}
  - {block: classifier, id: head}
