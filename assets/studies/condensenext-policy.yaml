format: 1
title: Does a searched policy help CondenseNeXt
about: CondenseNeXtV2 is CondenseNeXt with a searched augmentation policy. This trains a tiny one with and without ours, for 5 epochs where the paper has 200.
paper: CondenseNeXtV2, Table 1
data: cifar10
recipe: fast
options: {epochs: 5}
seeds: 3
network: tiny-condensenext
arms:
  - {name: without a policy, quoted: 92.28 %}
  - {name: with the searched policy, options: {policy: cifar10-ppo}, quoted: 93.57 %}
