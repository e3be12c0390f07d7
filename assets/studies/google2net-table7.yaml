format: 1
title: Which parts of GoogLe2Net's block matter
about: Pruning, pooling, the residual link and the passages, each changed in turn on tiny-google2net. The paper's figures are of the full network, and have no intervals.
paper: GoogLe2Net, Table 7
data: cifar10
recipe: fast
options: {epochs: 1}
seeds: 3
network: tiny-google2net
arms:
  - name: add, pruned 0.7
    quoted: 97.92 %
  - name: add, pruned 0.35
    edits: [{block: resfri, set: {prune: 0.35}}]
    quoted: 97.71 %
  - name: add, unpruned
    edits: [{block: resfri, set: {prune: 0}}]
    quoted: 97.87 %
  - name: add, no pooling
    edits: [{block: resfri, set: {pooling: none}}]
    quoted: 97.75 %
  - name: add, no residual link
    edits: [{block: resfri, set: {residual: false}}]
    quoted: 97.57 %
  - name: concat, pruned 0.7
    edits: [{block: resfri, set: {passages: concat, prune: 0.7}}]
    quoted: 97.86 %
  - name: concat, pruned 0.35
    edits: [{block: resfri, set: {passages: concat, prune: 0.35}}]
    quoted: 97.77 %
  - name: concat, unpruned
    edits: [{block: resfri, set: {passages: concat}}]
    quoted: 97.94 %
  - name: concat, no pooling
    edits: [{block: resfri, set: {passages: concat, pooling: none}}]
    quoted: 97.70 %
  - name: concat, no residual link
    edits: [{block: resfri, set: {passages: concat, residual: false}}]
    quoted: 97.63 %
  # Without passages there is nothing to add, stack or prune, so the paper's two rows are one network.
  - name: no passages
    edits: [{block: resfri, set: {passages: none}}]
    quoted: 97.88 % and 97.40 %
