format: 1
topic: SE gates
question: What does squeeze and excitation attend to?
background: |
  A squeeze-and-excitation (SE) unit averages each channel over the whole image. From those
  averages a small network computes a gate for every channel, and the channel is multiplied by its
  gate. So the image itself decides which features are turned up or down.

  We train a network with an SE unit in each of its five blocks, and record every gate on 500
  images of clothes.
terms:
  Channel: One feature map of a layer.
  Gate: A factor between 0 % (closed) and 100 % (open). It is the same at every place in the map.
  Range over classes: A gate's mean in the class that opens it most, minus that in the class that opens it least.
prediction:
  ask: In which block do the gates depend more on the class of the image?
  quantity: The gates' range over classes in the last block, against that in the first,
  measure: gate-spread
  of: block5
  over: block1
  choices:
    - {text: In the first, below: 0.67}
    - {text: About equally in both, below: 1.5}
    - {text: In the last}
experiment:
  arms:
    - {name: tiny-se, network: tiny-se}
figures:
  - show: gates
    title: The mean gate of each channel, for each class
    caption: A column of one colour is a gate that treats all classes alike. These are the gates of the first seed.
  - show: gate-spread
    title: How much the gates depend on the class
    caption: Averaged over a block's channels.
  - show: gated-accuracy
    title: What attending is worth
    caption: Held gates stay at their mean over all images, so they attend to nothing. The network is not trained again.
    gap: [gates free, gates held]
explanation: |
  SE attends to channels, never to places. It can say that stripes matter in this image, but not
  where to look for them.

  A gate can only respond to what the channel averages reveal. Early channels find edges and
  textures, whose averages say a little about the class. Late channels find parts and whole
  garments, whose averages nearly name it. But a gate that varies is not thereby useful: holding
  the gates still shows how much the answers really rest on them.
further:
  - {page: build, arm: tiny-se, text: Remove or move the gates}
  - {page: features, arm: tiny-se, text: Look at the channels that are gated}
