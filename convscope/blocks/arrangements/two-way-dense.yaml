title: Two-way dense (Pelee)
family: Residual and dense
about: A dense layer with two paths, one that sees 3×3 pixels and one that sees 5×5. The paper raises the expansion from 1 to 4 as the stack grows.
paper: Wang et al., "Pelee", 2018
url: https://arxiv.org/abs/1804.06882
options: {growth: 32, expansion: 1.0}
help:
  growth: {text: How many maps the two paths add to the input., low: 2, width: true}
layers:
  - {block: conv, channels: $growth / 2 * $expansion, kernel: 1, id: near_narrow}
  - {block: conv, channels: $growth - $growth // 2, id: near}
  - {block: conv, channels: $growth / 2 * $expansion, kernel: 1, from: input, id: far_narrow}
  - {block: conv, channels: $growth // 2, repeat: 2, id: far}
  - {block: concat, from: [input, near, far], id: stack}
