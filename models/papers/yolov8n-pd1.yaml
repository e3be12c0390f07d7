format: 1
name: yolov8n-pd1
about: YOLOv8n with PDConv in its layers 3 and 19, the first ablation of PDNet's Table 5.
year: 2025
input: [3, 640, 640]
classes: 20
layers:
  - {block: conv, channels: 16, stride: 2, activation: silu, id: stem}
  - {block: conv, channels: 32, stride: 2, activation: silu, id: down2}
  - {block: c2f, channels: 32, id: stage2}
  - {block: pdconv, channels: 64, kernel: 3, stride: 2, activation: silu, id: down3}
  - {block: c2f, channels: 64, depth: 2, id: stage3}
  - {block: conv, channels: 128, stride: 2, activation: silu, id: down4}
  - {block: c2f, channels: 128, depth: 2, id: stage4}
  - {block: conv, channels: 256, stride: 2, activation: silu, id: down5}
  - {block: c2f, channels: 256, id: stage5}
  - {block: sppf, channels: 256, id: sppf}
  - {block: upsample, id: up4}
  - {block: concat, from: [up4, stage4], id: join4}
  - {block: c2f, channels: 128, shortcut: false, id: mix4}
  - {block: upsample, id: up3}
  - {block: concat, from: [up3, stage3], id: join3}
  - {block: c2f, channels: 64, shortcut: false, id: small}
  - {block: conv, channels: 64, stride: 2, activation: silu, id: back4}
  - {block: concat, from: [back4, mix4], id: rejoin4}
  - {block: c2f, channels: 128, shortcut: false, id: medium}
  - {block: pdconv, channels: 128, kernel: 3, stride: 2, activation: silu, id: back5}
  - {block: concat, from: [back5, sppf], id: rejoin5}
  - {block: c2f, channels: 256, shortcut: false, id: large}
  - {block: detect, from: [small, medium, large], id: head}
