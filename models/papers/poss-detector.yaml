format: 1
name: poss-detector
about: A small YOLO with POSS-CNN's three branches of 2, 4 and 8 convolutions in its backbone.
year: 2023
input: [3, 256, 256]
classes: 6
blocks:
  three-branches:
    options: {channels: 64}
    layers:
      - {block: conv, channels: $channels // 4, repeat: 2, from: input, id: short}
      - {block: conv, channels: $channels // 4, repeat: 4, from: input, id: middle}
      - {block: conv, channels: $channels // 2, repeat: 8, from: input, id: long}
      - {block: concat, from: [short, middle, long], id: stack}
layers:
  - {block: conv, channels: 16, stride: 2, id: stem}
  - {block: conv, channels: 24, stride: 2, id: down2}
  - {block: c2f, channels: 24, activation: relu, id: stage2}
  - {block: conv, channels: 48, stride: 2, id: down3}
  - {block: c2f, channels: 48, activation: relu, id: stage3}
  - {block: conv, channels: 64, stride: 2, id: down4}
  - {block: three-branches, channels: 64, id: stage4}
  - {block: conv, channels: 96, stride: 2, id: down5}
  - {block: c2f, channels: 96, id: stage5}
  - {block: sppf, channels: 96, id: sppf}
  - {block: upsample, id: up4}
  - {block: concat, from: [up4, stage4], id: join4}
  - {block: c2f, channels: 64, shortcut: false, id: mix4}
  - {block: upsample, id: up3}
  - {block: concat, from: [up3, stage3], id: join3}
  - {block: c2f, channels: 48, shortcut: false, activation: relu, id: small}
  - {block: conv, channels: 48, stride: 2, id: back4}
  - {block: concat, from: [back4, mix4], id: rejoin4}
  - {block: c2f, channels: 64, shortcut: false, id: medium}
  - {block: conv, channels: 64, stride: 2, id: back5}
  - {block: concat, from: [back5, sppf], id: rejoin5}
  - {block: c2f, channels: 96, shortcut: false, id: large}
  - {block: detect, bins: 5, hidden: 24, depth: 1, activation: relu, from: [small, medium, large], id: head}
