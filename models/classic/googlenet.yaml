format: 1
name: googlenet
about: Several kernel sizes side by side, with two auxiliary classifiers; as in torchvision, it has batch normalisation and a 3×3 for the paper's 5×5.
year: 2014
input: [3, 224, 224]
classes: 1000
layers:
  - {block: conv, channels: 64, kernel: 7, stride: 2, id: conv1}
  - {block: pool, kernel: 3, ceil: true, id: pool1}
  - {block: conv, channels: 64, kernel: 1, id: conv2}
  - {block: conv, channels: 192, id: conv3}
  - {block: pool, kernel: 3, ceil: true, id: pool2}
  - {block: inception, kernel: 3, widths: [64, 96, 128, 16, 32, 32], id: inception3a}
  - {block: inception, kernel: 3, widths: [128, 128, 192, 32, 96, 64], id: inception3b}
  - {block: pool, kernel: 3, ceil: true, id: pool3}
  - {block: inception, kernel: 3, widths: [192, 96, 208, 16, 48, 64], id: inception4a}
  - {block: auxiliary, id: aux1}
  - {block: inception, kernel: 3, widths: [160, 112, 224, 24, 64, 64], from: inception4a, id: inception4b}
  - {block: inception, kernel: 3, widths: [128, 128, 256, 24, 64, 64], id: inception4c}
  - {block: inception, kernel: 3, widths: [112, 144, 288, 32, 64, 64], id: inception4d}
  - {block: auxiliary, id: aux2}
  - {block: inception, kernel: 3, widths: [256, 160, 320, 32, 128, 128], from: inception4d, id: inception4e}
  - {block: pool, ceil: true, id: pool4}
  - {block: inception, kernel: 3, widths: [256, 160, 320, 32, 128, 128], id: inception5a}
  - {block: inception, kernel: 3, widths: [384, 192, 384, 48, 128, 128], id: inception5b}
  - {block: classifier, dropout: 0.4, id: head}
outputs:
  - {name: main, from: head}
  - {name: aux1, from: aux1, weight: 0.3, training_only: true}
  - {name: aux2, from: aux2, weight: 0.3, training_only: true}
