format: 1
topic: Inception
question: What does Inception's 1×1 bottleneck cost in accuracy?
background: |
  An Inception block does not choose a kernel size. It runs 1×1, 3×3 and 5×5 kernels and a pooling
  side by side, and stacks their outputs. The large kernels are dear, so a 1×1 convolution first
  squeezes the input into fewer channels: for the 5×5 branch of the last block here, 64 into 4.

  We train the same network with and without these bottlenecks. Every branch gives the same number
  of channels in both.
terms:
  Channel: One feature map of a layer. A kernel reads all the channels of its input.
  1×1 convolution: Mixes the channels at each pixel, and looks at no neighbours.
  MAC: One multiplication and one addition, the unit of a network's arithmetic.
prediction:
  ask: The bottlenecks save three fifths of the arithmetic. What do they do to accuracy?
  quantity: The accuracy with bottlenecks minus that without
  measure: accuracy
  of: with bottlenecks
  minus: without bottlenecks
  choices:
    - {text: They lose more than 3 points, below: -3}
    - {text: They change it by less than 3 points, below: 3}
    - {text: They gain more than 3 points}
experiment:
  recipe: {epochs: 2}
  arms:
    - name: without bottlenecks
      network:
        blocks:
          unsqueezed:
            options: {channels: 32}
            layers:
              - {block: conv, channels: $channels // 4, kernel: 1, id: point}
              - {block: conv, channels: $channels // 2, kernel: 3, from: input, id: near}
              - {block: conv, channels: $channels // 8, kernel: 5, from: input, id: far}
              - {block: pool, kernel: 3, stride: 1, padding: 1, from: input, id: pooled}
              - {block: conv, channels: $channels // 8, kernel: 1, id: projected}
              - {block: concat, from: [point, near, far, projected], id: stack}
        layers:
          - {block: conv, channels: 32, stride: 2, id: stem}
          - {block: unsqueezed, channels: 32, id: block1}
          - {block: pool, id: pool}
          - {block: unsqueezed, channels: 64, id: block2}
          - {block: unsqueezed, channels: 64, id: block3}
          - {block: classifier, id: head}
    - name: with bottlenecks
      network:
        layers:
          - {block: conv, channels: 32, stride: 2, id: stem}
          - {block: inception, channels: 32, id: block1}
          - {block: pool, id: pool}
          - {block: inception, channels: 64, id: block2}
          - {block: inception, channels: 64, id: block3}
          - {block: classifier, id: head}
figures:
  - show: accuracy
    title: Accuracy on images that the networks have not seen
    gap: [with bottlenecks, without bottlenecks]
  - {show: macs, title: Arithmetic, caption: Counted by running each network once.}
explanation: |
  At each pixel, a convolution costs its input channels × its output channels × its kernel's area.
  A 5×5 from 64 channels to 8 costs 64 × 8 × 25 = 12,800 MACs. Through a bottleneck of 4 it costs
  64 × 4 + 4 × 8 × 25 = 1,056, a twelfth of that.

  The squeeze is learned, so it keeps the mixtures of channels that its branch needs, and whatever
  it drops can still travel through the other branches. Too narrow a bottleneck does lose accuracy.
  The question to ask of any saving is whether the same MACs would buy more somewhere else.
further:
  - {page: build, arm: with bottlenecks, text: Narrow the bottlenecks with the widths option}
  - {page: compare, arm: with bottlenecks, text: Set accuracy against cost}
