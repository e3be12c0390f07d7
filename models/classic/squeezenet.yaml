format: 1
name: squeezenet
about: AlexNet's accuracy from a fiftieth of its weights, by squeezing the input of every 3×3 (version 1.0).
year: 2016
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 96, kernel: 7, stride: 2, padding: 0, norm: none, id: stem}
  - {block: pool, kernel: 3, ceil: true, id: pool1}
  - {block: fire, channels: 128, norm: none, repeat: 2, id: fire2}
  - {block: fire, channels: 256, norm: none, id: fire4}
  - {block: pool, kernel: 3, ceil: true, id: pool4}
  - {block: fire, channels: 256, norm: none, id: fire5}
  - {block: fire, channels: 384, norm: none, repeat: 2, id: fire6}
  - {block: fire, channels: 512, norm: none, id: fire8}
  - {block: pool, kernel: 3, ceil: true, id: pool8}
  - {block: fire, channels: 512, norm: none, id: fire9}
  - {block: classifier, dropout: 0.5, class_maps: true, id: head}
