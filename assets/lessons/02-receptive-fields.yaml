format: 1
topic: Receptive fields
question: How much of the image does one value see?
background: |
  A value in the first layer is computed from 3×3 pixels. A value in the next is computed from 3×3
  of those values, and so from 5×5 pixels. In `block4`, the fifth layer of this network, the
  square has grown to 21×21: 441 pixels.

  All of them can affect the value. We train the network, and measure how much each one does.
terms:
  Receptive field: The pixels from which a value is computed.
  Influence: How far the value moves when one pixel changes a little (the size of its gradient), averaged over 64 images.
  Stride: The step by which a kernel moves. A stride of 2 halves the map's side.
prediction:
  ask: Take the most influential pixels until they carry half of all the influence on a value in `block4`. How much of its receptive field have you taken?
  quantity: The share of the field that carries half the influence
  measure: busy-share
  of: block4
  choices:
    - {text: "Under a third: a few pixels count far more than the rest", below: 33.3}
    - {text: "A third to 45 %: some count a little more", below: 45}
    - {text: "About half: all count about equally"}
experiment:
  arms:
    - {name: tiny-plain, network: tiny-plain}
figures:
  - show: influence
    title: The influence of each pixel on the value in the middle of a layer
    caption: Each square is the whole 28×28 image, labelled with the receptive field's size. Bright pixels count most, black ones hardly at all, and grey ones are out of reach.
  - show: field-sides
    title: What can count, and what does
    caption: The most influential pixels are counted, and drawn as the side of a square of that many.
  - show: busy-share
    title: How concentrated the influence is
    caption: If all pixels of the field counted equally, this would be 50 %.
explanation: |
  Each 3×3 layer widens the field by two steps of the map that it reads. After a stride of 2 those
  steps are twice as long, so the field grows faster and faster.

  A pixel in the middle of the field reaches the value along many paths through the layers, and a
  pixel in a corner along only one. Influence therefore tends to fade towards the border, and the
  part that matters, the effective receptive field, is smaller than the arithmetic says. To
  recognise a large object, a network needs a field that is comfortably larger than the object.
further:
  - {page: build, arm: tiny-plain, text: Change its strides and kernels}
  - {page: explain, arm: tiny-plain, text: Compare heatmaps of early and late layers}
