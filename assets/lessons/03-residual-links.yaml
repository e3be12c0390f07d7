format: 1
topic: Residual links
question: Why do deep networks need residual links?
background: |
  A deep network can compute all that a shallow one can: its extra layers need only pass their
  input on. So adding layers should never hurt.

  We train a network of 5 convolutions and one of 41, each with and without residual links. They
  start from random weights and learn by plain SGD. Convscope's default recipe is not used, because
  it starts every layer close to passing its input on, which does part of a link's job.
terms:
  Residual link: Adds a block's input to its output, so the block learns only a correction.
  SGD: Stochastic gradient descent. It moves each weight a little in the direction that lowers the loss on a batch of images.
  Loss: A number for how wrong the answers are. Guessing among ten classes gives 2.3.
  Epoch: One pass over the training images.
prediction:
  ask: Without links, how will 41 layers score against 5?
  quantity: The accuracy of 41 layers minus that of 5, both without links,
  measure: accuracy
  of: 41 layers, no links
  minus: 5 layers, no links
  choices:
    - {text: More than 3 points worse, below: -3}
    - {text: Within 3 points, below: 3}
    - {text: More than 3 points better}
experiment:
  recipe: {name: sgd, epochs: 2, rate: 0.05, crop: 0, smoothing: 0}
  arms:
    - name: 5 layers, no links
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: pool, id: pool}
          - {block: residual, channels: 16, repeat: 2, shortcut: false, id: blocks}
          - {block: classifier, id: head}
    - name: 41 layers, no links
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: pool, id: pool}
          - {block: residual, channels: 16, repeat: 20, shortcut: false, id: blocks}
          - {block: classifier, id: head}
    - name: 5 layers, links
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: pool, id: pool}
          - {block: residual, channels: 16, repeat: 2, id: blocks}
          - {block: classifier, id: head}
    - name: 41 layers, links
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: pool, id: pool}
          - {block: residual, channels: 16, repeat: 20, id: blocks}
          - {block: classifier, id: head}
figures:
  - show: accuracy
    title: Accuracy on images that the networks have not seen
    gap: ["41 layers, links", "41 layers, no links"]
  - show: training-loss
    title: Loss while learning
    caption: A network that had only memorised its images would be low here, and bad in the test.
explanation: |
  Look at the loss on the training images. A deep network that stays high there has not memorised
  too much. It has failed to learn. Each random layer scrambles its input a little, and after
  forty of them the gradient says little that is useful about how the early weights should change.
  Good weights exist, but SGD does not find them.

  A link lets the input, and the gradient on its way back, go around the block. Passing the input
  on becomes the starting point, and no longer something to be learned. Links add no weights here.
  They make depth trainable; whether depth then pays depends on the task and on how long you train.
further:
  - {page: build, arm: "41 layers, no links", text: "Switch the links on, or try another depth"}
  - {page: compare, arm: "41 layers, links", text: Compare the runs}
