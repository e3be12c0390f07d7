format: 1
title: POSS-CNN's seven models, under each loss
about: Every choice of branches, trained with a loss on each branch and with the joint loss alone. The paper's figures are of a larger network, and seem to come from the joint loss.
paper: POSS-CNN, Table 9
data: cifar10
recipe: fast
options: {epochs: 3}
seeds: 3
network: poss-cnn
arms:
  - name: per-branch loss
  - name: joint loss
    options: {branch_loss: false}
    quoted: 86.4 %
    quoted_branches:
      y2+y3: 86.6 %
      y1+y3: 78.9 %
      y1+y2: 73.4 %
      y3: 69 %
      y2: 73.6 %
      y1: 23 %
