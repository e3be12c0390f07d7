title: Wide residual
family: Residual and dense
about: A pre-activation block with dropout between its convolutions, meant to be made wide instead of repeated often.
paper: Zagoruyko and Komodakis, "Wide Residual Networks", 2016
url: https://arxiv.org/abs/1605.07146
options: {channels: 64, stride: 1, dropout: 0.3}
layers:
  - {block: preact, channels: $channels, stride: $stride, dropout: $dropout, id: unit}
