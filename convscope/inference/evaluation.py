"""A model's scores on labelled images, and the labels that it disputes."""

from dataclasses import dataclass
from typing import Any

from convscope.display import Displayed
from convscope.inference.matching import ClassMatch, some_of
from convscope.inference.selection import ALL, Selection, image_name
from convscope.model import Model
from convscope.progress import Progress, silent
from convscope.tasks.inference import Scored, Suspect, inference_of

BYTES_AN_IMAGE = 500  # beside its probabilities


@dataclass(frozen=True, eq=False)
class Evaluation(Displayed):
    """The review's own scores and methods are its attributes too, such as `accuracy`."""

    selection: Selection  # the images that were scored
    review: Scored
    match: ClassMatch
    left_out: int  # images of the classes that the model does not know
    learned: int = 0  # scored images that the model was trained or validated on

    @classmethod
    def of(
        cls, model: Model, selection: Selection, progress: Progress = silent, own: bool = False
    ) -> "Evaluation":
        """`own` says that the model learned from this data set."""
        match = ClassMatch.of(model, selection.data)
        known = match.known(selection)
        review = inference_of(model).review(model, match.split(known), progress)
        learned = sum(split != "test" for split, _ in known.positions) if own else 0
        return cls(known, review, match, len(selection) - len(known), learned)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "review":
            raise AttributeError(name)
        scores = self.review.scores
        return scores[name] if name in scores else getattr(self.review, name)

    @property
    def images(self) -> int:
        return len(self.selection)

    @property
    def nbytes(self) -> int:
        """Estimates its memory, for caches."""
        return self.images * (BYTES_AN_IMAGE + 4 * len(self.match.model.labels))

    @property
    def split_name(self) -> str:
        splits = {split for split, _ in self.selection.positions}
        is_whole = self.images + self.left_out == sum(self.selection.data.counts.values())
        return ALL if is_whole or len(splits) > 1 else splits.pop()

    @property
    def notes(self) -> list[str]:
        """What a reader of the scores should know."""
        notes = []
        if self.match.by_position:
            notes.append(
                "The model has no labels, so its outputs are taken to be in the order of the "
                "data's classes."
            )
        if self.match.only_in_data:
            what = (
                f"Images left out: {self.left_out:,}." if self.left_out else "They are not scored."
            )
            names = some_of(self.match.only_in_data)
            notes.append(f"The model does not know {names}. {what}")
        if self.match.only_in_model:
            names = some_of(self.match.only_in_model)
            notes.append(f"The data has no {names}. Predicting such a class counts as a mistake.")
        if self.learned:
            notes.append(
                f"The model was trained or validated on {self.learned:,} of these images, so the "
                "scores are too good. The test split alone gives a fair one."
            )
        if skipped := self.selection.data.skipped:
            notes.append(f"Files that could not be used: {len(skipped):,}. {skipped[0]}")
        return notes

    def as_data(self, curves: bool = False) -> dict[str, Any]:
        return self.review.as_data(curves) | {
            "data": self.selection.data.outline.name,
            "split": self.split_name,
            "only_in_data": list(self.match.only_in_data),
            "only_in_model": list(self.match.only_in_model),
            "left_out": self.left_out,
            "skipped": list(self.selection.data.skipped),
            "notes": self.notes,
        }


@dataclass(frozen=True, eq=False)
class LabelErrors(Displayed):
    searched: Selection
    suspects: list[Suspect]  # the likeliest first; their rows are those of `searched`

    @classmethod
    def of(cls, model: Model, selection: Selection, progress: Progress = silent) -> "LabelErrors":
        match = ClassMatch.of(model, selection.data)
        known = match.known(selection)
        return cls(known, inference_of(model).suspects(model, match.split(known), progress))

    @property
    def nbytes(self) -> int:
        return len(self.searched) * BYTES_AN_IMAGE

    def as_data(self) -> list[dict[str, Any]]:
        rows = []
        for suspect in self.suspects:
            position = self.searched.positions[suspect.row]
            facts = {k: v for k, v in suspect._asdict().items() if k != "row" and v is not None}
            name = image_name(self.searched.data, position)
            rows.append({"image": name, "split": position[0], **facts})
        return rows
