format: 1
topic: Convolution
question: What does a convolution do?
background: |
  A convolution lays a small table of weights, the kernel, over a patch of the image. It
  multiplies each pixel by the weight on top of it and adds up the products. That sum is one pixel
  of the output. Then the kernel moves on by one pixel, until it has been everywhere.

  Here you choose the nine weights and the image.
terms:
  Kernel: The table of weights. It is the same at every place in the image.
  Edge: A place where brightness changes quickly. An upright edge runs from top to bottom, and a level one from left to right.
  Feature map: The output of one kernel, which is again an image.
prediction:
  ask: Look at the kernel's weights. At which kind of edge will its output be further from zero?
  quantity: The output at upright edges, against that at level edges,
  measure: response
  of: upright edges
  over: level edges
  choices:
    - {text: At level edges, below: 0.67}
    - {text: About equally at both kinds of edge, below: 1.5}
    - {text: At upright edges}
experiment:
  kernel: [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
  photo: cat
figures:
  - {show: filtered, title: The image and its feature map}
  - show: worked-sum
    title: One pixel of the output, worked out
    caption: The place where the output is largest. Brightness runs from 0 (black) to 255 (white).
  - show: response
    title: What the kernel responds to
    caption: >-
      Each kind of place is the 5 % of pixels that are its clearest cases. Signs are ignored. Flat
      areas give zero only if the weights add up to zero; otherwise they give their brightness.
explanation: |
  The sum is large where the patch looks like the kernel: bright under the positive weights and
  dark under the negative ones. If the weights add up to zero, an even patch gives zero however
  bright it is, so only change gets through. Negative weights on the left and positive ones on the
  right measure change from left to right, and that is an upright edge. Weights that are all
  positive take an average, which blurs.

  A network is not given its kernels. It starts with random ones and learns the weights, many
  kernels to a layer. Later layers slide their kernels over the feature maps of earlier ones.
further:
  - {page: features, run: tiny-plain@cifar10, text: See the maps and kernels that a network learned}
