title: MBConv
family: Light
about: An inverted residual with SiLU and a squeeze-and-excitation gate on its wide maps.
paper: Tan and Le, "EfficientNet", 2019
url: https://arxiv.org/abs/1905.11946
options: {channels: 32, kernel: 3, stride: 1, expansion: 6.0, drop_path: 0.0}
layers:
  - {block: inverted-residual, channels: $channels, kernel: $kernel, stride: $stride, expansion: $expansion, attention: se, activation: silu, drop_path: $drop_path, id: unit}
