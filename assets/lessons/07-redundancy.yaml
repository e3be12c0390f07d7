format: 1
topic: Redundancy
question: Does PDConv leave fewer duplicate feature maps?
background: |
  Many feature maps of a trained layer look alike, which seems a waste of arithmetic. PDConv
  computes only half of a layer's maps in full, and derives the other half from those by cheap
  steps. Its paper shows pictures of maps, and judges by eye that fewer of them are near-copies.

  We train one network with standard convolutions and one with PDConv, and measure it.
terms:
  Feature map: The output of one kernel. A layer's maps are its channels.
  Likeness: The correlation of two channels over every place in 256 images, without its sign. A scaled or inverted copy has 100 %, and an unrelated channel 0 %.
  MAC: One multiplication and one addition, the unit of a network's arithmetic.
prediction:
  ask: For each channel we find the most alike channel of its layer. How alike are these pairs with PDConv, against standard convolution?
  quantity: The likeness with PDConv minus that with standard convolution
  measure: likeness
  of: tiny-pdconv
  minus: tiny-plain
  choices:
    - {text: "Less alike, by more than 2 points", below: -2}
    - {text: About as alike, below: 2}
    - {text: "More alike, by more than 2 points"}
experiment:
  layer: block1
  arms:
    - {name: tiny-plain, network: tiny-plain}
    - {name: tiny-pdconv, network: tiny-pdconv}
figures:
  - show: pairs
    title: The three most alike pairs of maps in the first block
    caption: Chosen over 256 images, and shown on one. A map and its negative count as alike.
  - {show: likeness, title: Likeness over all layers}
  - show: likeness-by-layer
    title: Likeness layer by layer
    caption: The stem is a standard convolution in both networks.
  - {show: accuracy, title: Accuracy on images that the networks have not seen}
  - {show: macs, title: Arithmetic}
explanation: |
  Two claims are easily mixed up. One is that near-copies can be made cheaply, so that there is no
  need to pay full price for them. The other is that making them cheaply leaves fewer of them.
  The arithmetic and the accuracy test the first claim, and the likeness tests the second.

  PDConv's derived half comes from the kept half through a bottleneck a quarter as wide as the
  layer. Many maps that are mixed from a few tend to resemble one another. This is a small
  classifier under one recipe, and not the paper's detector, so it cannot settle the paper's case.
  It does show why a picture chosen by eye needs a measure beside it.
further:
  - {page: features, arm: tiny-pdconv, text: Find the twins and replace them}
  - {page: build, arm: tiny-pdconv, text: Swap PDConv for other light blocks}
