format: 1
topic: FLOPs and time
question: Is a network with fewer FLOPs faster?
background: |
  Papers rank networks by their arithmetic, because that count is the same on every machine. A
  user cares about the time until the answer comes.

  These five networks share one skeleton and differ only in their block. We time each on one image,
  with one thread of this machine's processor. Time does not depend on what the weights have
  learned, so nothing is trained.
terms:
  MAC: One multiplication and one addition.
  FLOPs: Floating-point operations, two for each MAC. Many papers say FLOPs and count MACs.
  Latency: The time from giving one image to getting its answer. Each timing is the median of many calls.
prediction:
  ask: "`tiny-shuffle` needs about a fifth of the arithmetic of `tiny-plain`. How long does it take?"
  quantity: The time of `tiny-shuffle`, against that of `tiny-plain`,
  measure: latency
  of: tiny-shuffle
  over: tiny-plain
  choices:
    - {text: "Under a third as long, much as the count says", below: 0.33}
    - {text: "Less time, but more than a third", below: 1}
    - {text: Longer}
experiment:
  arms:
    - {name: tiny-plain, network: tiny-plain}
    - {name: tiny-residual, network: tiny-residual}
    - {name: tiny-inception, network: tiny-inception}
    - {name: tiny-pdconv, network: tiny-pdconv}
    - {name: tiny-shuffle, network: tiny-shuffle}
figures:
  - show: latency
    against: macs
    title: Time against arithmetic
    caption: If time followed arithmetic, all networks would lie on the dotted line through the first.
  - {show: latency, title: Every timing}
explanation: |
  A count of MACs leaves out all else that takes time. Every step has a fixed cost of being
  started. Normalising, activating, stacking and shuffling do next to no arithmetic, yet each reads
  and writes whole maps. And one large convolution keeps a processor far busier than many thin ones.

  Light blocks save their MACs by taking more and smaller steps, so they pay most in these ways.
  The balance changes with the image's size, the processor and the software: ONNX Runtime merges
  steps that PyTorch runs one by one. The only sure way to know is to time the network where it
  will be used.
further:
  - {page: compare, run: tiny-plain@fashion-mini, text: Time them in ONNX Runtime too}
  - {page: build, arm: tiny-shuffle, text: Look inside the light block}
