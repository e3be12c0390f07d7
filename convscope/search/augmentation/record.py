"""What a search was asked for, and all that it has found. It resumes from this alone."""

from functools import cache
from typing import Literal, get_args

from pydantic import Field

from convscope.data.augmentation.policy import MAX_NAME, SHIPPED, Policy, SubPolicy
from convscope.errors import InputError
from convscope.search.augmentation.space import Decisions, sub_policies_of
from convscope.validation import Frozen

Strategy = Literal["ppo", "random"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
RECORD = "policy-search.json"
EXAMPLE = SHIPPED / "example" / RECORD
ROUND = 4  # children between two of the controller's lessons
MERGED = 5  # the best policies, whose sub-policies make up the result
FEWEST_CHILDREN = 2 * ROUND
MOST_CHILDREN = 1000


class Settings(Frozen):
    children: int = Field(
        default=24, description="Child models for each of the two strategies, PPO and random."
    )
    images: int = Field(
        default=1000, ge=1, description="Training images for each child; fewer if there are few."
    )
    epochs: float = Field(default=10, gt=0, le=10_000, description="Each child's passes over them.")


class Child(Frozen):
    strategy: Strategy
    decisions: Decisions
    accuracy: float  # on the validation split

    @property
    def sub_policies(self) -> tuple[SubPolicy, ...]:
        return sub_policies_of(self.decisions)


class Record(Frozen):
    format: Literal[1] = 1
    data: str
    network: str
    settings: Settings
    seed: int
    baseline: float | None = None  # the accuracy of a child without a policy
    children: tuple[Child, ...] = ()
    validation_images: int | None = Field(default=None, ge=1)  # on which each child is scored
    seconds: float = 0

    @property
    def done(self) -> int:
        return (self.baseline is not None) + len(self.children)

    @property
    def total(self) -> int:
        return 1 + len(STRATEGIES) * self.settings.children

    def of(self, strategy: Strategy) -> list[Child]:
        return [child for child in self.children if child.strategy == strategy]

    def accuracies(self, strategy: Strategy) -> list[float]:
        return [child.accuracy for child in self.of(strategy)]

    def policy(self, strategy: Strategy = "ppo") -> Policy:
        """The sub-policies of a strategy's best children so far, the best child's first."""
        children = self.of(strategy)
        if not children:
            raise InputError("The search has not scored a policy yet. Wait, or resume it.")
        best = sorted(children, key=lambda child: -child.accuracy)[:MERGED]
        data = "".join(filter(str.isprintable, self.data))[: MAX_NAME - len(strategy) - 1]
        return Policy(
            name=f"{data}-{strategy}",
            about=f"The best {len(best)} of {len(children)} policies from "
            f"{'the PPO controller' if strategy == 'ppo' else 'random search'}, "
            f"scored by {self.network} on {data}.",
            sub_policies=tuple(pair for child in best for pair in child.sub_policies),
        )


@cache
def example() -> Record:
    """The search that found the policy that ships."""
    return Record.model_validate_json(EXAMPLE.read_bytes())
