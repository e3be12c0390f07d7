"""One step of training."""

from dataclasses import dataclass

from torch import Tensor

from convscope.recipe import Recipe
from convscope.tasks.protocol import Batch
from convscope.training.gradients import Gradients
from convscope.training.optimisers import Optimisers
from convscope.training.schedules import SCHEDULES


@dataclass(frozen=True)
class Step:
    gradients: Gradients
    optimisers: Optimisers
    recipe: Recipe

    def __call__(
        self, batch: Batch, progress: float, rate_factor: float, parallel: bool
    ) -> tuple[Tensor, Tensor]:
        """Updates the weights from one batch, and returns its loss and its figure of merit."""
        figures = self.gradients.compute(batch, parallel)
        if self.recipe.sam:
            self.gradients.sharpen(batch, parallel, self.recipe.sam)
        if self.recipe.clipping:
            self.gradients.clip(self.recipe.clipping)
        self.optimisers.step(rate_factor * SCHEDULES[self.recipe.schedule](progress))
        return figures
