format: 1
name: pdnet-m
about: PDNet-M for COCO. It keeps C2f, since only that reading gives the FLOPs of the paper's Table 3.
year: 2025
input: [3, 640, 640]
classes: 80
layers:
  - {block: conv, channels: 48, stride: 2, activation: silu, id: stem}
  - {block: conv, channels: 96, stride: 2, activation: silu, id: down2}
  - {block: c2f, channels: 96, depth: 2, id: stage2}
  - {block: pdconv, channels: 192, kernel: 3, stride: 2, activation: silu, id: down3}
  - {block: c2f, channels: 192, depth: 4, id: stage3}
  - {block: pdconv, channels: 384, kernel: 3, stride: 2, activation: silu, id: down4}
  - {block: c2f, channels: 384, depth: 4, id: stage4}
  - {block: pdconv, channels: 576, kernel: 3, stride: 2, activation: silu, id: down5}
  - {block: c2f, channels: 576, depth: 2, id: stage5}
  - {block: sppf, channels: 576, id: sppf}
  - {block: upsample, id: up4}
  - {block: concat, from: [up4, stage4], id: join4}
  - {block: c2f, channels: 384, depth: 2, shortcut: false, id: mix4}
  - {block: upsample, id: up3}
  - {block: concat, from: [up3, stage3], id: join3}
  - {block: c2f, channels: 192, depth: 2, shortcut: false, id: small}
  - {block: conv, channels: 192, stride: 2, activation: silu, id: back4}
  - {block: concat, from: [back4, mix4], id: rejoin4}
  - {block: c2f, channels: 384, depth: 2, shortcut: false, id: medium}
  - {block: pdconv, channels: 384, kernel: 3, stride: 2, activation: silu, id: back5}
  - {block: concat, from: [back5, sppf], id: rejoin5}
  - {block: c2f, channels: 576, depth: 2, shortcut: false, id: large}
  - {block: detect, from: [small, medium, large], id: head}
