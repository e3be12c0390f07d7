format: 1
topic: Misleading heatmaps
question: Can a heatmap look right while the network is wrong?
background: |
  We spoil a data set on purpose. Every picture of a shape gets a small square in one corner, and
  the square's colour gives the class away. Real data has such marks too: a hospital's stamp on
  X-rays, or snow behind every wolf.

  A network is trained on the marked pictures, in which the shapes are as clear as ever. Then we
  show it pictures with marks, without them, and with the mark of another class.
terms:
  Shortcut: A cue that gives the right answer in the training data, and not in the world.
  Heatmap: Here Grad-CAM, which colours the places whose features raise the score of a class. It is always scaled so that its strongest place is bright.
prediction:
  ask: There are six classes, so guessing gets 17 % right. How many does the network get right once the marks are gone?
  quantity: The accuracy without marks
  measure: marked-accuracy
  of: no marks
  choices:
    - {text: "Under 45 %: it leans on the marks", below: 45}
    - {text: "45 to 85 %: it has learned some of each", below: 85}
    - {text: "Over 85 %: it has learned the shapes"}
experiment:
  data: shapes
  recipe: {epochs: 3}
  arms:
    - name: trained with marks
      marked: true
      network:
        layers:
          - {block: conv, channels: 16, stride: 2, id: stem}
          - {block: conv, channels: 32, stride: 2, id: conv1}
          - {block: conv, channels: 32, id: conv2}
          - {block: conv, channels: 32, id: conv3}
          - {block: classifier, id: head}
figures:
  - show: heatmaps
    title: Where the network looks
    caption: Each heatmap is for the class that the network says. These are the first six validation images, and the first seed.
  - show: marked-accuracy
    title: Accuracy with and without the marks
    caption: The first row is all that an ordinary test on this data would show.
  - show: peaks
    title: Where the heatmaps peak
    caption: On 60 images, each with the heatmap of the class that the network says.
explanation: |
  Training rewards whatever lowers the loss soonest, and a colour is easier to learn than a shape.
  Once the mark gives the answer, little error is left to learn the shapes from. The test images
  come from the same spoilt source, so the test score does not warn you.

  A heatmap can expose the shortcut, but only on an image that has it. On a clean image it must
  still be bright somewhere, and the shape is the only thing that stands out. It can then point
  straight at the object while the answer is wrong. A heatmap says where, and not why. To find out
  whether a network depends on something, change that thing and watch the answer.
further:
  - {page: explain, arm: trained with marks, text: Try other heatmap methods on it}
  - {page: build, arm: trained with marks, text: Take the network to train it on clean shapes}
