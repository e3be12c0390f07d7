format: 1
title: From YOLO to PDNet, step by step
about: A small detector gains PDConv, then PDC2f, then a deformable convolution. The paper used YOLOv8n on Pascal VOC, and does not say where the deformable one goes; here it is the neck's first halving.
paper: PDNet, Table 6
data: shapes-boxes
recipe: fast
options: {epochs: 1}
seeds: 3
network: tiny-yolo
arms:
  - {name: baseline, quoted: 72.3 % mAP50}
  - name: with PDConv
    edits:
      - {layers: [down3, down4, down5, back5], swap: pdconv, set: {kernel: 3}}
    quoted: 72.7 % mAP50
  - {name: with PDConv and PDC2f, network: tiny-pdnet, quoted: 72.7 % mAP50}
  - name: with PDConv, PDC2f and DCN
    network: tiny-pdnet
    edits:
      - {layers: [back4], swap: deformable}
    quoted: 73.8 % mAP50
