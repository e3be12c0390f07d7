format: 1
name: poss-cnn
about: Three independent branches whose scores are summed, so that one training yields seven models. The paper's first architecture, with batch normalisation added.
year: 2023
input: [3, 32, 32]
classes: 10
layers:
  - {block: conv, channels: 16, id: y1_conv1}
  - {block: pool, id: y1_pool1}
  - {block: linear, channels: 64, id: y1_hidden1}
  - {block: linear, channels: 32, id: y1_hidden2}
  - {block: classifier, id: y1}
  - {block: conv, channels: 32, from: input, id: y2_conv1}
  - {block: pool, id: y2_pool1}
  - {block: conv, channels: 32, id: y2_conv2}
  - {block: pool, id: y2_pool2}
  - {block: linear, channels: 128, id: y2_hidden1}
  - {block: linear, channels: 64, id: y2_hidden2}
  - {block: classifier, id: y2}
  - {block: conv, channels: 64, from: input, id: y3_conv1}
  - {block: pool, id: y3_pool1}
  - {block: conv, channels: 64, id: y3_conv2}
  - {block: pool, id: y3_pool2}
  - {block: conv, channels: 64, id: y3_conv3}
  - {block: pool, id: y3_pool3}
  - {block: linear, channels: 512, id: y3_hidden1}
  - {block: linear, channels: 256, id: y3_hidden2}
  - {block: classifier, id: y3}
  - {block: add, from: [y1, y2, y3], id: joint}
outputs:
  - {name: joint, from: joint}
  - {name: y1, from: y1, training_only: true}
  - {name: y2, from: y2, training_only: true}
  - {name: y3, from: y3, training_only: true}
