"""The LSTM that writes policies, and learns from their rewards by PPO.

Schulman et al., "Proximal Policy Optimization Algorithms", 2017. The LSTM's size, its rate and the
entropy's weight are those of Kalgaonkar and El-Sharkawy, "CondenseNeXtV2", 2022.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from convscope.search.augmentation.space import ANSWERS, KINDS, Decisions

UNITS, FIRST_WEIGHTS = 100, 0.1
RATE, ENTROPY_WEIGHT = 3.5e-4, 1e-5
CLIP, PASSES = 0.2, 10
BASELINE_DECAY = 0.95  # for each reward
# The answers of all kinds share one vocabulary, which ends in a token for the start.
OFFSETS = torch.tensor([sum(KINDS[: place % len(KINDS)]) for place in range(len(ANSWERS))])
START = sum(KINDS)


class Controller(nn.Module):
    """Each decision is a softmax, and its answer is the input for the next."""

    def __init__(self, random: np.random.Generator) -> None:
        super().__init__()
        self.embedding = nn.Embedding(START + 1, UNITS)
        self.lstm = nn.LSTM(UNITS, UNITS, batch_first=True)
        self.head = nn.Linear(UNITS, START)
        for weight in self.parameters():
            weight.data.copy_(torch.tensor(random.uniform(-1, 1, weight.shape) * FIRST_WEIGHTS))
        answers = torch.arange(START) - OFFSETS[:, None]
        self._barred = (answers < 0) | (answers >= torch.tensor(ANSWERS)[:, None])
        self._optimiser = torch.optim.Adam(self.parameters(), RATE)
        self._rewards: list[float] = []

    def forward(self, tokens: Tensor) -> Categorical:
        """The distribution at every place of each sequence, given the tokens before it."""
        before = torch.cat([torch.full((len(tokens), 1), START), tokens[:, :-1]], dim=1)
        states, _ = self.lstm(self.embedding(before))
        return Categorical(logits=self.head(states).masked_fill(self._barred, -torch.inf))

    @torch.no_grad()
    def propose(self, random: np.random.Generator) -> Decisions:
        decisions = []
        token = START
        state = None
        for offset, answers in zip(OFFSETS.tolist(), ANSWERS, strict=True):
            output, state = self.lstm(self.embedding(torch.tensor([[token]])), state)
            chances = self.head(output)[0, 0, offset : offset + answers].double().softmax(0)
            decisions.append(int(random.choice(answers, p=chances.numpy())))
            token = offset + decisions[-1]
        return tuple(decisions)

    def learn(self, proposals: Sequence[Decisions], rewards: Sequence[float]) -> None:
        """`proposals` must be those that it has made since it last learned."""
        self._rewards += rewards
        weights = BASELINE_DECAY ** np.arange(len(self._rewards))[::-1]
        baseline = float(np.average(self._rewards, weights=weights))
        advantages = torch.tensor(rewards)[:, None] - baseline
        tokens = torch.tensor(proposals) + OFFSETS
        before = self(tokens).log_prob(tokens).detach()
        for _ in range(PASSES):
            now = self(tokens)
            ratio = (now.log_prob(tokens) - before).exp()
            gain = torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            self._optimiser.zero_grad()
            (-gain - ENTROPY_WEIGHT * now.entropy()).mean().backward()
            self._optimiser.step()
