format: 1
name: resnext50
about: Many thin paths in each block do better than one wide path of the same cost.
year: 2016
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: stem}
  - {block: pool, kernel: 3, padding: 1, id: pool}
  - {block: resnext, channels: 256, groups: 32, repeat: 3, id: stage1}
  - {block: resnext, channels: 512, stride: 2, groups: 32, repeat: 4, id: stage2}
  - {block: resnext, channels: 1024, stride: 2, groups: 32, repeat: 6, id: stage3}
  - {block: resnext, channels: 2048, stride: 2, groups: 32, repeat: 3, id: stage4}
  - {block: classifier, id: head}
