"""The two parts of a vision transformer. Tokens travel as the pixels of a map."""

import torch
from timm.models.vision_transformer import Block as TimmTransformerBlock
from torch import Tensor, nn
from torch.nn import functional

from convscope.blocks.catalogue import Family, register
from convscope.blocks.checks import require_multiple
from convscope.blocks.options import Help


class PatchEmbedding(nn.Module):
    """There is no class token: the classifier pools. Positions stretch to other input sizes."""

    def __init__(self, in_shape: tuple[int, int, int], channels: int = 32, stride: int = 4) -> None:
        super().__init__()
        in_channels, height, width = in_shape
        self.project = nn.Conv2d(in_channels, channels, stride, stride)
        self.positions = nn.Parameter(torch.empty(1, channels, height // stride, width // stride))
        nn.init.normal_(self.positions, std=0.02)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.project(x)
        if tokens.shape[2:] == self.positions.shape[2:]:
            return tokens + self.positions
        return tokens + functional.interpolate(self.positions, tokens.shape[2:], mode="bilinear")


class TransformerBlock(nn.Module):
    def __init__(
        self,
        in_channels: int,
        heads: int = 4,
        expansion: float = 4.0,
        dropout: float = 0.0,
        drop_path: float = 0.0,
    ) -> None:
        super().__init__()
        require_multiple(in_channels, heads, f"{heads} heads")
        self.encoder = TimmTransformerBlock(
            in_channels, heads, expansion, qkv_bias=True, proj_drop=dropout, drop_path=drop_path
        )

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.encoder(x.flatten(2).transpose(1, 2))
        return tokens.transpose(1, 2).unflatten(2, x.shape[2:])


register(
    PatchEmbedding,
    "patch-embedding",
    "Patch embedding",
    Family.ATTENTION,
    "Turns each square patch into one token, and adds a learned code for where it lies.",
    paper='Dosovitskiy et al., "An Image is Worth 16x16 Words", 2021',
    url="https://arxiv.org/abs/2010.11929",
    options={
        "stride": Help("The side of a patch. Pixels left over at the edge are dropped.", high=32)
    },
)
register(
    TransformerBlock,
    "transformer",
    "Transformer",
    Family.ATTENTION,
    "Treats pixels as tokens that attend to one another, then passes each through a small MLP.",
    paper='Dosovitskiy et al., "An Image is Worth 16x16 Words", 2021',
    url="https://arxiv.org/abs/2010.11929",
    options={"heads": Help("How many attention patterns are computed side by side.", high=64)},
)
