"""How far a network leans on a planted mark, and whether its heatmaps give that away."""

from dataclasses import replace

from convscope.data.dataset import Split
from convscope.data.preprocessing import to_image
from convscope.explain.heatmaps.methods import GRAD_CAM
from convscope.explain.heatmaps.pointing import pointing_game
from convscope.explain.heatmaps.tasks.classification import ClassExplainer
from convscope.explain.overlay import overlay
from convscope.lessons.bench import Bench
from convscope.lessons.marks import marked, require_markable
from convscope.lessons.outcome import Figures, Measure, Picture, Pictures
from convscope.model import Model
from convscope.progress import Progress, shared
from convscope.tasks.classification.metrics import logits_on, score

IMAGES, POINTED, SHOWN, SHOWN_SIDE = 600, 60, 6, 160
OPACITY = 0.5


def probe(bench: Bench, progress: Progress) -> Figures:
    require_markable(bench.data)
    clean = bench.validation(IMAGES)
    layer = bench.experiment.layer
    splits = {"with marks": marked(clean), "no marks": clean, "wrong marks": marked(clean, 1)}
    on_marks = splits["with marks"].take(slice(POINTED))
    on_shapes = clean.take(slice(POINTED))
    targets = {
        "with marks: on the mark": on_marks,
        "with marks: on the shape": replace(on_marks, boxes=on_shapes.boxes),
        "no marks: on the shape": on_shapes,
    }

    def accuracies(model: Model) -> dict[str, float]:
        return {
            name: score(logits_on(model.module, split, model.preprocessing), split).value
            for name, split in splits.items()
        }

    def peaks(model: Model) -> dict[str, float]:
        games = {
            name: pointing_game(model, _as_answered(model, split), [GRAD_CAM], layer)
            for name, split in targets.items()
        }
        return {name: game.hits[GRAD_CAM] for name, game in games.items()}

    right, hits = (
        {
            bench.entry(arm, name): tuple(100 * seed[name] for seed in seeds)
            for arm, seeds in bench.each(work, part).items()
            for name in seeds[0]
        }
        for work, part in shared(progress, (accuracies, peaks))
    )
    rows = {"The images": _images(splits["with marks"], bench.data.outline.classes)}
    for arm, model in bench.first_models().items():
        for name in ("with marks", "no marks"):
            rows[bench.entry(arm, f"Heatmaps, {name}")] = _heatmaps(model, splits[name], layer)
    return {
        "marked-accuracy": Measure(
            axis="Validation accuracy", unit="%", values=right, images=len(clean.labels)
        ),
        "peaks": Measure(
            axis="Heatmaps that peak there", unit="%", values=hits, images=len(on_marks.labels)
        ),
        "heatmaps": Pictures(rows=rows),
    }


def _as_answered(model: Model, split: Split) -> Split:
    """With the network's answers as labels, so that the heatmaps are of those."""
    answers = logits_on(model.module, split, model.preprocessing).argmax(1)
    return replace(split, labels=answers.numpy())


def _images(split: Split, classes: tuple[str, ...]) -> tuple[Picture, ...]:
    first = zip(split.images[:SHOWN], split.labels, strict=False)
    return tuple(Picture.of(to_image(pixels), classes[label]) for pixels, label in first)


def _heatmaps(model: Model, split: Split, layer: str | None) -> tuple[Picture, ...]:
    """Each is of the class that the network gives, as a user who trusts it would ask for."""
    pictures = []
    for pixels, label in zip(split.images[:SHOWN], split.labels, strict=False):
        image = to_image(pixels)
        explainer = ClassExplainer(model, image)
        (guess,) = explainer.predictions(1)
        drawn = overlay(image, explainer.heatmap(layer=layer).values, OPACITY)
        drawn.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
        caption = f"{'✓' if guess.index == label else '✗'} says {guess.label}"
        pictures.append(Picture.of(drawn, caption))
    return tuple(pictures)
