format: 1
topic: Groups and shuffle
question: Why shuffle the channels of a grouped convolution?
background: |
  A grouped convolution cuts the channels into groups, and each kernel reads only its own group.
  With 16 groups that is a sixteenth of the arithmetic. A channel shuffle deals the channels out like
  cards, so that each new group gets some from several old ones. It has no weights.

  We train three networks of the same widths: one ordinary, one with 16 groups in every layer but
  the first, and one with those groups and a shuffle between the layers.
terms:
  Channel: One feature map of a layer. An ordinary kernel reads all the channels of its input.
  MAC: One multiplication and one addition, the unit of a network's arithmetic.
prediction:
  ask: The shuffle only changes the order of the channels. What does it do to the grouped network's accuracy?
  quantity: The accuracy with the shuffle minus that without
  measure: accuracy
  of: groups and shuffle
  minus: groups
  choices:
    - {text: It loses more than 3 points, below: -3}
    - {text: It changes it by less than 3 points, below: 3}
    - {text: It gains more than 3 points}
experiment:
  recipe: {name: sgd, epochs: 3, crop: 0}
  arms:
    - name: no groups
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 64, stride: 2, id: conv1}
          - {block: conv, channels: 64, stride: 2, id: conv2}
          - {block: conv, channels: 64, stride: 2, id: conv3}
          - {block: classifier, id: head}
    - name: groups
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv1}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv2}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv3}
          - {block: classifier, id: head}
    - name: groups and shuffle
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv1}
          - {block: channel-shuffle, groups: 16, id: shuffle1}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv2}
          - {block: channel-shuffle, groups: 16, id: shuffle2}
          - {block: conv, channels: 64, stride: 2, groups: 16, id: conv3}
          - {block: classifier, id: head}
figures:
  - show: accuracy
    title: Accuracy on images that the networks have not seen
    gap: [groups and shuffle, groups]
  - {show: macs, title: Arithmetic, caption: "A shuffle moves numbers, and multiplies none."}
  - show: reach
    title: Which channels can hear which
    caption: Each channel of the first layer is raised in turn, and we record how far each channel of the last one moves, against the most that it ever moves. An empty cell did not move at all.
explanation: |
  When grouped layers follow one another, each group reads only what the same group wrote. The
  network falls apart into sixteen thin networks that never meet until the classifier adds up their
  votes. No feature can combine what two of them found.

  The shuffle joins them again, at no cost in arithmetic: after two shuffles, every channel here
  can hear from every one of the first layer. ShuffleNet is built on this pair of ideas.

  Being joined is one thing, and gaining from it another. Each kernel still has a sixteenth of the
  weights, and no shuffle brings those back. On a task as easy as ten kinds of clothing, sixteen
  thin networks that vote can do nearly as well as one joined network of the same cost.
further:
  - {page: build, arm: groups and shuffle, text: Try other numbers of groups}
  - {page: compare, arm: groups, text: Set accuracy against cost}
