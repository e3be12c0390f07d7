import numpy as np
import pytest
import torch
from torch import nn

from convscope.data.builtin import shapes


class Net(nn.Module):
    """It takes 3×32×32 or any other size."""

    def __init__(self, classes=10):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1),
            nn.BatchNorm2d(8),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
            nn.Conv2d(8, 16, 3, padding=1),
            nn.BatchNorm2d(16),
            nn.ReLU(),
        )
        self.dropout = nn.Dropout(0.3)
        self.head = nn.Linear(16, classes)

    def forward(self, x):
        return self.head(self.dropout(self.features(x).amax((2, 3))))


@pytest.fixture(scope="session")
def labelled():
    """300 colour images of 32×32, their labels, and the names of the classes."""
    data = shapes.generate()
    split = data.splits["train"].sample(300)
    return np.array(split.images), np.array(split.labels), data.classes


@pytest.fixture
def net(labelled):
    return Net(len(labelled[2]))


def as_tensor(pixels):
    return torch.from_numpy(pixels).movedim(-1, -3) / 255
