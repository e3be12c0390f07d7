"""Classifiers in the styles that tutorials use. Tests add them from this file."""

import warnings
from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.utils import prune


class Digits(nn.Module):
    """Grey input, functional layers, and a log-softmax at the end."""

    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(1, 4, 3)
        self.conv2 = nn.Conv2d(4, 6, 3)
        self.fc = nn.Linear(6 * 12 * 12, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv2(F.relu(self.conv1(x)))), 2)
        x = F.dropout(torch.flatten(x, 1), training=self.training)
        return F.log_softmax(self.fc(x), dim=1)


class Viewing(nn.Module):
    """One pool that is used twice, and a `view` that fixes the size and, in ONNX, the batch."""

    def __init__(self, num_classes=10):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 6, 5)
        self.pool = nn.MaxPool2d(2)
        self.conv2 = nn.Conv2d(6, 8, 5)
        self.fc1 = nn.Linear(200, 24)
        self.fc2 = nn.Linear(24, num_classes)

    def forward(self, x):
        x = self.pool(F.relu(self.conv2(self.pool(F.relu(self.conv1(x))))))
        return self.fc2(F.relu(self.fc1(x.view(len(x), 200))))


class Lambda(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        grows = outputs > inputs
        self.conv = nn.Conv2d(inputs, outputs, 3, 1 + grows, 1, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.relu = nn.ReLU(inplace=True)
        self.last = nn.Conv2d(outputs, outputs, 3, 1, 1)
        padding = (0, 0, 0, 0, 0, outputs - inputs)
        self.skip = (
            Lambda(lambda x: F.pad(x[:, :, ::2, ::2], padding)) if grows else nn.Sequential()
        )

    def forward(self, x):
        out = self.last(self.relu(self.norm(self.conv(x))))
        out += self.skip(x)
        return self.relu(out)


class Residual(nn.Module):
    """`+=`, a reused in-place ReLU, and a lambda for a shortcut."""

    def __init__(self, widths, num_classes=10):
        super().__init__()
        self.stem = nn.Conv2d(3, widths[0], 3, 1, 1)
        self.blocks = nn.Sequential(*map(Block, [widths[0], *widths], widths))
        self.linear = nn.Linear(widths[-1], num_classes)

    def forward(self, x):
        out = self.blocks(self.stem(x))
        out = F.avg_pool2d(out, out.size()[3])
        return self.linear(out.view(out.size(0), -1))


def residual(**options):
    return Residual([8, 16], **options)


def features(channels=3):
    layers = [nn.Conv2d(channels, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Conv2d(8, 12, 3, padding=1), nn.ReLU())


def softmaxed():
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(12, 10), nn.Softmax(dim=1)]
    return nn.Sequential(*features(), *head)


def lazy():
    return nn.Sequential(*features(), nn.Flatten(), nn.LazyLinear(10))


class Pooled(nn.Module):
    def __init__(self, outputs=10):
        super().__init__()
        self.features = features()
        self.head = nn.Linear(12, outputs)

    def embed(self, x):
        return self.features(x).mean((2, 3))


class WithFeatures(Pooled):
    def forward(self, x):
        embedding = self.embed(x)
        return embedding, self.head(embedding)


class Named(Pooled):
    def forward(self, pixel_values, labels=None):
        embedding = self.embed(pixel_values)
        return OrderedDict(loss=None, hidden=embedding[:, :5], logits=self.head(embedding))


class Branching(Pooled):
    """Reads its tensors' values, which the meta device cannot."""

    def forward(self, x):
        if x.abs().max().item() > 100:
            x = x / 255
        return self.head(self.embed(x))


class Binary(Pooled):
    def __init__(self):
        super().__init__(outputs=1)

    def forward(self, x):
        return torch.sigmoid(self.head(self.embed(x))).squeeze()


class AllConvolutional(nn.Module):
    """Changes its input in place, and has a convolution for a head."""

    def __init__(self):
        super().__init__()
        self.features = features()
        self.scores = nn.Conv2d(12, 10, 1)

    def forward(self, x):
        x -= 0.5
        return F.adaptive_avg_pool2d(self.scores(self.features(x)), 1)


class Wrapper(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = residual()

    def forward(self, x):
        return self.backbone(x)


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = features()
        self.token = nn.Parameter(torch.randn(1, 1, 12))
        self.attention = nn.MultiheadAttention(12, 2, batch_first=True)
        self.head = nn.Linear(12, 10)

    def forward(self, x):
        cells = self.features(x).flatten(2).transpose(1, 2)
        token = self.token.expand(x.shape[0], -1, -1)
        return self.head(self.attention(token, cells, cells)[0][:, 0])


class Standardised(nn.Conv2d):
    def forward(self, x):
        return F.conv2d(x, self.weight - self.weight.mean((1, 2, 3), keepdim=True), self.bias)


def reparametrised():
    """No convolution here computes what its `weight` alone would say."""
    hooked = nn.Conv2d(6, 6, 3)
    hooked.register_forward_hook(lambda layer, inputs, output: output - 0.1)
    with warnings.catch_warnings(action="ignore"):
        convolutions = [
            nn.utils.weight_norm(nn.Conv2d(3, 6, 3)),
            nn.utils.parametrizations.spectral_norm(nn.Conv2d(6, 6, 3)),
            prune.l1_unstructured(nn.Conv2d(6, 6, 3), "weight", 0.5),
            Standardised(6, 6, 3),
            hooked,
        ]
    layers = (layer for conv in convolutions for layer in (conv, nn.BatchNorm2d(6), nn.ReLU()))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(6, 10))
