format: 1
name: tiny-pdnet
about: PDNet at a size that trains on a CPU in minutes.
year: 2025
input: [3, 256, 256]
classes: 6
layers:
  - {block: conv, channels: 16, stride: 2, id: stem}
  - {block: conv, channels: 24, stride: 2, id: down2}
  - {block: pdc2f, channels: 24, activation: relu, id: stage2}
  - {block: pdconv, channels: 48, kernel: 3, stride: 2, id: down3}
  - {block: pdc2f, channels: 48, activation: relu, id: stage3}
  - {block: pdconv, channels: 64, kernel: 3, stride: 2, id: down4}
  - {block: pdc2f, channels: 64, id: stage4}
  - {block: pdconv, channels: 96, kernel: 3, stride: 2, id: down5}
  - {block: pdc2f, channels: 96, id: stage5}
  - {block: sppf, channels: 96, id: sppf}
  - {block: upsample, id: up4}
  - {block: concat, from: [up4, stage4], id: join4}
  - {block: pdc2f, channels: 64, expansion: 1, shortcut: false, id: mix4}
  - {block: upsample, id: up3}
  - {block: concat, from: [up3, stage3], id: join3}
  - {block: pdc2f, channels: 48, expansion: 1, shortcut: false, activation: relu, id: small}
  - {block: conv, channels: 48, stride: 2, id: back4}
  - {block: concat, from: [back4, mix4], id: rejoin4}
  - {block: pdc2f, channels: 64, expansion: 1, shortcut: false, id: medium}
  - {block: pdconv, channels: 64, kernel: 3, stride: 2, id: back5}
  - {block: concat, from: [back5, sppf], id: rejoin5}
  - {block: pdc2f, channels: 96, expansion: 1, shortcut: false, id: large}
  - {block: detect, bins: 5, hidden: 24, depth: 1, activation: relu, from: [small, medium, large], id: head}
