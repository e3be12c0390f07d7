format: 1
name: densenet121
about: Every layer reads all the earlier maps of its stage, so it need add only a few of its own.
year: 2016
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: dense, growth: 32, depth: 6, id: dense1}
  - {block: transition, id: transition1}
  - {block: dense, growth: 32, depth: 12, id: dense2}
  - {block: transition, id: transition2}
  - {block: dense, growth: 32, depth: 24, id: dense3}
  - {block: transition, id: transition3}
  - {block: dense, growth: 32, depth: 16, id: dense4}
  - {block: norm, id: norm}
  - {block: activation, id: relu}
  - {block: classifier, id: head}
