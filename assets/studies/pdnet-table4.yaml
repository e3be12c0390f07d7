format: 1
title: PDConv against its rivals
about: The same small detector with each light convolution in the three places where its backbone halves the maps. The paper used YOLOv8n on Pascal VOC.
paper: PDNet, Table 4
data: shapes-boxes
recipe: fast
options: {epochs: 1}
seeds: 3
map: map50_95
network: tiny-yolo
arms:
  - {name: standard}
  - name: DSConv
    edits:
      - {layers: [down3, down4, down5], swap: dsconv}
    quoted: 54.8 % mAP50:95
  - name: GSConv
    edits:
      - {layers: [down3, down4, down5], swap: gsconv, set: {kernel: 3}}
    quoted: 57.0 % mAP50:95
  - name: Ghost
    edits:
      - {layers: [down3, down4, down5], swap: ghost, set: {kernel: 3}}
    quoted: 56.8 % mAP50:95
  - name: DWConv
    edits:
      - {layers: [down3, down4, down5], swap: separable}
    quoted: 56.4 % mAP50:95
  - name: PConv
    edits:
      - {layers: [down3, down4, down5], swap: pconv}
    quoted: 55.7 % mAP50:95
  - name: PDConv
    edits:
      - {layers: [down3, down4, down5], swap: pdconv, set: {kernel: 3}}
    quoted: 57.3 % mAP50:95
