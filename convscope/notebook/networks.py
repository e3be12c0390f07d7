"""Views of a network: its description, its model and its costs."""

from collections.abc import Iterator
from dataclasses import asdict

import plotly.graph_objects as go
from markupsafe import Markup

from convscope.analysis.summary import Summary, summarise, summarise_architecture
from convscope.analysis.winograd import CAVEAT, Winograd
from convscope.architecture import Architecture
from convscope.charts.layer_costs import MEASURES, layer_cost_chart
from convscope.data.memory.values import Normalisation
from convscope.data.reading import listing
from convscope.errors import InputError
from convscope.export.figure import architecture_svg
from convscope.model import Model
from convscope.notebook import markup
from convscope.notebook.view import Record, Result, View, counted, require_one_of
from convscope.training.connections import Connections
from convscope.units import count_text, shape_text


class CostView(View[Result]):
    """Of anything that has a summary."""

    @property
    def summary(self) -> Summary:
        raise NotImplementedError

    def records(self) -> list[Record]:
        return [asdict(layer) | {"family": layer.family.value} for layer in self.summary.layers]

    def figure(self, cost: str = "macs") -> go.Figure:
        measures = {field: name for name, (field, _) in MEASURES.items()}
        require_one_of(measures, cost, "cost")
        return layer_cost_chart(self.summary, measures[cost])


class SummaryView(CostView[Summary]):
    kind = "Summary"

    @property
    def summary(self) -> Summary:
        return self.result

    @property
    def title(self) -> str:
        summary = self.result
        costs = f"{count_text(summary.params)} parameters, {count_text(summary.macs)} MACs"
        return f"{summary.name}: {costs} for one {shape_text(summary.input)} image"

    def parts(self) -> Iterator[Markup]:
        summary = self.result
        rows = [
            (layer.id, layer.block, shape_text(layer.shape), layer.params, layer.macs)
            for layer in summary.layers
        ]
        total = ("total", "", "", summary.params, summary.macs)
        yield markup.table(("layer", "block", "output", "parameters", "MACs"), rows, total)


class ArchitectureView(CostView[Architecture]):
    kind = "Architecture"

    @property
    def summary(self) -> Summary:
        return summarise_architecture(self.result)

    @property
    def title(self) -> str:
        network = self.result
        layers = counted(len(network.layers), "layer")
        return f"{network.name}: {layers}, {shape_text(network.input)} to {network.classes} classes"

    def parts(self) -> Iterator[Markup]:
        network = self.result
        try:
            yield markup.drawing(architecture_svg(network), f"The layers of {network.name}")
        except InputError as error:  # its shapes do not fit
            yield markup.table(("layer", "block"), [(one.id, one.block) for one in network.layers])
            yield markup.note(str(error))


class ModelView(CostView[Model]):
    kind = "Model"

    @property
    def summary(self) -> Summary:
        return summarise(self.result.blueprint)

    @property
    def title(self) -> str:
        blueprint = self.result.blueprint
        sizes = f"{shape_text(blueprint.shape)} to {len(blueprint.labels):,} classes"
        return f"{blueprint.name}: {sizes}" + ", untrained" * (not self.result.trained)

    def parts(self) -> Iterator[Markup]:
        used = self.result.preprocessing
        yield markup.note(f"Images are normalised with {Normalisation(used.mean, used.std)}.")
        yield markup.note(f"The classes are {listing(self.result.labels, most=12)}.")


class WinogradView(View[Winograd]):
    kind = "Multiplications under"

    @property
    def title(self) -> str:
        return f"{self.result.name}: {self.result.total.ratio:.2f}× fewer"

    def records(self) -> list[Record]:
        return [asdict(layer) | {"ratio": layer.ratio} for layer in self.result.layers]

    def parts(self) -> Iterator[Markup]:
        yield from super().parts()
        yield markup.note(CAVEAT)


class ConnectionsView(View[Connections]):
    kind = "Connections of"

    @property
    def title(self) -> str:
        return counted(len(self.result.layers), "learned layer")

    def records(self) -> list[Record]:
        return [
            {"layer": layer.name, "groups": len(layer.groups), "inputs": layer.inputs}
            | {"share_kept": float(layer.kept().mean())}
            for layer in self.result.layers
        ]
