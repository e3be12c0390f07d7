title: Auxiliary classifier
family: Joins and heads
about: A small classifier on a middle layer, whose loss sends gradients straight to the early layers. List it under `outputs` as `training_only`.
paper: Szegedy et al., "Going Deeper with Convolutions", 2015
url: https://arxiv.org/abs/1409.4842
options: {channels: 128, hidden: 1024, dropout: 0.7}
help:
  channels: {text: The width of the 1×1 convolution., width: true}
layers:
  - {block: global-pool, size: 4, id: grid}
  - {block: conv, channels: $channels, kernel: 1, id: narrow}
  - {block: linear, channels: $hidden, id: hidden}
  - {block: classifier, dropout: $dropout, id: scores}
