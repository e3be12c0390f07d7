"""A few small classifiers that between them contain every block in the catalogue."""

from convscope.architecture import Architecture, from_yaml

BASIC = """
name: basic-chain
input: [3, 16, 16]
layers:
  - {block: conv, channels: 16, id: stem}
  - {block: grouped, channels: 16}
  - {block: dilated, channels: 16}
  - {block: stochastic-depth, rate: 0.05}
  - {block: add, from: [stem, previous]}
  - {block: lp-pool}
  - {block: separable, channels: 16}
  - {block: split, id: halves}
  - {block: asymmetric, channels: 8, from: halves.0}
  - {block: concat, from: [halves.1, previous]}
  - {block: channel-shuffle}
  - {block: upsample}
  - {block: mixed-pool}
  - {block: pool, kernel: 3, stride: 1, padding: 1}
  - {block: stochastic-pool, stride: 1}
  - {block: nin, channels: 16}
  - {block: norm, norm: group}
  - {block: activation, activation: elu}
  - {block: dropblock, rate: 0.05, size: 3}
  - {block: pyramid-pool}
  - {block: linear, channels: 32}
  - {block: dropout, rate: 0.05}
  - {block: classifier}
"""

BRANCHED = """
name: branched-chain
input: [3, 16, 16]
layers:
  - {block: inception-naive, growth: 12}
  - {block: inception, channels: 16}
  - {block: inception-reduction, growth: 16, id: middle}
  - {block: auxiliary, channels: 8, hidden: 16, dropout: 0.1, id: aux}
  - {block: inception-factorised, variant: c, from: middle}
  - {block: inception-resnet}
  - {block: poly-inception}
  - {block: xception, stride: 2}
  - {block: res2net}
  - {block: resfri, channels: 16}
  - {block: split-resfri, channels: 16, passages: concat}
  - {block: fire}
  - {block: global-pool}
  - {block: classifier, id: head}
outputs:
  - {name: main, from: head}
  - {name: aux, from: aux, weight: 0.3, training_only: true}
"""

RESIDUAL = """
name: residual-chain
input: [3, 16, 16]
layers:
  - {block: residual, channels: 16, stride: 2}
  - {block: bottleneck}
  - {block: resnext}
  - {block: preact, channels: 16}
  - {block: wide, channels: 16, dropout: 0.1}
  - {block: resnet-in-resnet, channels: 16}
  - {block: norm-free, channels: 16}
  - {block: dense, growth: 4, depth: 2}
  - {block: two-way-dense, growth: 8}
  - {block: transition}
  - {block: dual-path, summed: 16}
  - {block: csp}
  - {block: one-shot, growth: 8, depth: 2}
  - {block: classifier}
"""

ATTENTION = """
name: attention-chain
input: [3, 16, 16]
layers:
  - {block: selective-kernel, channels: 16, stride: 2}
  - {block: se}
  - {block: bam}
  - {block: cbam}
  - {block: gather-excite}
  - {block: residual-attention, channels: 16, levels: 1}
  - {block: gsop, hidden: 4}
  - {block: eca}
  - {block: coordinate}
  - {block: non-local}
  - {block: global-context}
  - {block: patch-embedding, stride: 2}
  - {block: transformer}
  - {block: norm, norm: layer}
  - {block: classifier}
"""

MOBILE = """
name: mobile-chain
input: [3, 16, 16]
layers:
  - {block: fused-mbconv, channels: 16, stride: 2}
  - {block: inverted-residual, channels: 16, attention: hard-se}
  - {block: mbconv, channels: 16}
  - {block: sandglass, channels: 16}
  - {block: variable-groups, channels: 16}
  - {block: shuffle-v1, stride: 2}
  - {block: shuffle}
  - {block: condense, growth: 8}
  - {block: learned-groups}
  - {block: condensed-classifier}
"""

RIVALS = """
name: rivals-chain
input: [3, 16, 16]
layers:
  - {block: odconv, channels: 8, stride: 2}
  - {block: deformable, channels: 16, stride: 2}
  - {block: carafe, kernel: 3, hidden: 8}
  - {block: ghost, channels: 16}
  - {block: gsconv, channels: 16}
  - {block: pconv, channels: 16}
  - {block: dsconv, channels: 16}
  - {block: involution, kernel: 3, stride: 2}
  - {block: pdconv}
  - {block: classifier}
"""


YOLO = """
name: yolo-chain
input: [3, 16, 16]
layers:
  - {block: conv, channels: 16, stride: 2}
  - {block: c2f, channels: 16}
  - {block: pdc2f, channels: 16}
  - {block: pd-bottleneck}
  - {block: sppf, channels: 16}
  - {block: classifier}
"""


def chains() -> list[Architecture]:
    texts = (BASIC, BRANCHED, RESIDUAL, ATTENTION, MOBILE, RIVALS, YOLO)
    return [from_yaml(text) for text in texts]
