format: 1
name: vit-small-32
about: Patches attend to one another from the first layer on; this one is sized for 32×32 images, and pools its tokens in place of a class token.
year: 2020
input: [3, 32, 32]
classes: 10
layers:
  - {block: patch-embedding, channels: 128, stride: 4, id: patches}
  - {block: transformer, heads: 4, expansion: 2, repeat: 6, id: encoder}
  - {block: norm, norm: layer, id: norm}
  - {block: classifier, id: head}
