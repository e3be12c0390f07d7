title: Inception, naive
family: Multi-branch
about: Stacks 1×1, 3×3 and 5×5 convolutions and the pooled input, with no bottlenecks, so it only ever widens.
paper: Szegedy et al., "Going Deeper with Convolutions", 2015
url: https://arxiv.org/abs/1409.4842
options: {growth: 32, stride: 1}
help:
  growth: {text: How many maps the convolutions add to the pooled input., low: 4, width: true}
layers:
  - {block: conv, channels: $growth - $growth // 2 - $growth // 4, kernel: 1, stride: $stride, id: point}
  - {block: conv, channels: $growth // 2, kernel: 3, stride: $stride, from: input, id: near}
  - {block: conv, channels: $growth // 4, kernel: 5, stride: $stride, from: input, id: far}
  - {block: pool, kernel: 3, stride: $stride, padding: 1, from: input, id: pooled}
  - {block: concat, from: [point, near, far, pooled], id: stack}
