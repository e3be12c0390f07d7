format: 1
topic: Seeds
question: Is the gain real?
background: |
  You add an SE unit to a network, train it, and the accuracy rises by half a point. Is the unit
  worth a paper?

  Training is random: the seed sets the first weights and the order of the images. We train one
  network with six seeds and change nothing else. Then we do the same with an SE unit added.
terms:
  Seed: The number that starts the random generator.
  SE unit: Squeeze and excitation, a small gate that turns channels up or down.
  95 % interval: A range that is worked out from the runs, in such a way that it holds the true mean in 95 of 100 such experiments.
prediction:
  ask: The same network is trained six times, on the same images, in the same way. How far apart are its best and worst test accuracy?
  quantity: The gap between the best and the worst seed
  measure: accuracy
  of: baseline
  spread: true
  choices:
    - {text: Under 0.1 points, below: 0.1}
    - {text: 0.1 to 0.5 points, below: 0.5}
    - {text: 0.5 to 2 points, below: 2}
    - {text: Over 2 points}
experiment:
  recipe: {epochs: 2}
  seeds: 6
  arms:
    - name: baseline
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 32, stride: 2, id: conv1}
          - {block: conv, channels: 32, id: conv2}
          - {block: conv, channels: 64, stride: 2, id: conv3}
          - {block: classifier, id: head}
    - name: with SE
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 32, stride: 2, id: conv1}
          - {block: conv, channels: 32, id: conv2}
          - {block: se, id: gate}
          - {block: conv, channels: 64, stride: 2, id: conv3}
          - {block: classifier, id: head}
figures:
  - show: accuracy
    title: The test accuracy of every run
    gap: [with SE, baseline]
  - show: training-loss
    title: Loss while learning
    caption: Loss is a number for how wrong the answers are. An epoch is one pass over the images.
explanation: |
  One run of each network measures the change plus the luck of two seeds. If a network differs from
  itself by as much as the gain, a single pair of runs can show either winner, and whoever tries a
  few times and reports the best will always find an improvement.

  So train each network with several seeds, and give the difference of the means with its interval.
  An interval that includes zero does not show that there is no gain, only that these runs cannot
  tell. It narrows slowly: half the width takes at least four times the seeds. The test images are
  luck too, since another 2,000 would rank the networks a little differently. The interval of the
  difference allows for that, and only more test images shrink that part of it.
further:
  - {page: compare, arm: baseline, text: Put the two networks side by side}
  - {page: build, arm: with SE, text: Try a change of your own}
