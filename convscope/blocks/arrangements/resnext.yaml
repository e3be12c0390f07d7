title: ResNeXt
family: Residual and dense
about: A bottleneck whose 3×3 convolution is grouped, which makes it a sum of many thin paths.
paper: Xie et al., "Aggregated Residual Transformations for Deep Neural Networks", 2017
url: https://arxiv.org/abs/1611.05431
options: {channels: 32, stride: 1, groups: 4, reduction: 2}
help:
  groups: {text: "How many paths there are: the paper's cardinality."}
layers:
  - {block: bottleneck, channels: $channels, stride: $stride, groups: $groups, reduction: $reduction, id: unit}
