"""Views of runs, and of what compares them."""

from collections.abc import Iterator
from itertools import pairwise

import plotly.graph_objects as go
from markupsafe import Markup

from convscope.charts import front
from convscope.charts.curves import Curve, loss_chart, score_chart
from convscope.charts.point_names import with_names
from convscope.charts.trade_off import trade_off_chart
from convscope.display import Results
from convscope.errors import InputError
from convscope.notebook import markup
from convscope.notebook.view import ListView, Record, View, record_table, require_one_of
from convscope.studies import comparison
from convscope.studies.arms import ArmResult
from convscope.studies.budget import Choice, validation_percent
from convscope.studies.comparison import Entry
from convscope.studies.compression import Outcome
from convscope.studies.costs import COSTS
from convscope.studies.searches import Search
from convscope.studies.tables import rows_of
from convscope.units import count_text, seconds_text
from convscope.workspace import Run, Workspace
from convscope.workspace.run import score_keys

CURVES = {"score": score_chart, "loss": loss_chart}
CHART_WIDTH = 640  # pixels, which fit a notebook's column
RUN_FIELDS = ("id", "name", "kind", "status", "data", "budget", "seed", "params", "macs")


class RunsView(ListView[Run]):
    noun = "run"

    def records(self) -> list[Record]:
        runs = self.result
        scores = [key for key in score_keys() if any(getattr(r, key) is not None for r in runs)]
        keys = (*RUN_FIELDS, *scores, "train_seconds", "created", "note")
        plain = ({"kind": run.kind.value, "status": run.status.value} for run in runs)
        return [
            {key: getattr(run, key) for key in keys} | own
            for run, own in zip(runs, plain, strict=True)
        ]

    def parts(self) -> Iterator[Markup]:
        yield record_table([_shown(run) for run in self.result])

    def figure(self, curve: str = "score", workspace: Workspace | None = None) -> go.Figure:
        """The learning curves."""
        require_one_of(CURVES, curve, "curve")
        store = (workspace or self.result.context.get("workspace") or Workspace()).runs
        for run in self.result:
            store.get(run.id)
        curves = [Curve(run.name, run.task_info, store.curve(run.id)) for run in self.result]
        return CURVES[curve]([one for one in curves if one.points])


class RunView(View[Run]):
    kind = "Run"

    @property
    def title(self) -> str:
        run = self.result
        about = f"{run.name} on {run.data}" if run.data else run.name
        return f"{run.id}: {about}, {_test_score(run) or run.status}"

    def records(self) -> list[Record]:
        return RunsView(Results([self.result])).records()

    def parts(self) -> Iterator[Markup]:
        yield record_table([_shown(self.result)])
        yield from map(markup.note, self.result.data_warnings)

    def figure(self, curve: str = "score", workspace: Workspace | None = None) -> go.Figure:
        return RunsView(Results([self.result])).figure(curve, workspace)


class ComparisonView(ListView[Entry]):
    noun = "network"

    @property
    def cost(self) -> str:
        return self.result.context.get("cost", "flops")

    def records(self) -> list[Record]:
        return rows_of(self.result, COSTS[self.cost])

    def parts(self) -> Iterator[Markup]:
        entries = sorted(comparison.ranked(self.result), key=lambda entry: entry.conditions)
        cost = COSTS[self.cost]
        best = cost.on_front(entries)
        amounts = {entry: count_text(cost.of(entry) or 0) for entry in cost.known(entries)}
        score = f"test {comparison.measure_of(entries)}"
        rows = [(e.name, e.score_text, amounts.get(e), e in best, e.conditions) for e in entries]
        yield markup.table(("network", score, cost.axis, "Pareto", "conditions"), rows)
        verdicts = (comparison.verdict(*pair) for pair in pairwise(entries))
        yield from (markup.note(one.text) for one in verdicts if one.outcome != "unknown")
        yield from map(markup.note, comparison.data_warnings(entries))

    def figure(self, cost: str | None = None) -> go.Figure:
        require_one_of(COSTS, cost or self.cost, "cost")
        chosen = COSTS[cost or self.cost]
        if not chosen.known(self.result):
            raise InputError(f'Nothing is measured for that yet. Compare with `cost="{cost}"`.')
        chart = trade_off_chart(self.result, chosen)
        named = with_names(chart, chosen.scatter(self.result), CHART_WIDTH)
        return named.update_layout(width=CHART_WIDTH)


class EntryView(View[Entry]):
    kind = "Entry"

    @property
    def title(self) -> str:
        return f"{self.result.name}: {self.result.score_text}"

    def records(self) -> list[Record]:
        return RunsView(Results(self.result.runs)).records()

    def parts(self) -> Iterator[Markup]:
        return RunsView(Results(self.result.runs)).parts()

    def figure(self, curve: str = "score") -> go.Figure:
        return RunsView(Results(self.result.runs)).figure(curve, self.result.workspace)


class ChoiceView(View[Choice]):
    kind = "Choice"

    @property
    def title(self) -> str:
        return f"{self.result.entry.name}, run {self.result.run.id}"

    def records(self) -> list[Record]:
        return [
            {
                "network": entry.name,
                "within_budget": entry in self.result.within,
                "validation_percent": validation_percent(entry),
                "macs": entry.run.macs,
                "params": entry.run.params,
            }
            for entry in (*self.result.within, *self.result.over)
        ]


class ArmsView(ListView[ArmResult]):
    noun = "arm"

    def records(self) -> list[Record]:
        return [arm.as_row() for arm in self.result]

    def parts(self) -> Iterator[Markup]:
        rows = [(a.entry.name, a.entry.score_text, a.outcome, a.quoted) for a in self.result]
        yield markup.table(("arm", self.result[0].measure, "against the first", "quoted"), rows)
        yield markup.note(self.result[0].caption)

    def figure(self, cost: str = "flops") -> go.Figure:
        return ComparisonView(Results(arm.entry for arm in self.result)).figure(cost)


class CompressionView(ListView[Outcome]):
    noun = "model"

    def records(self) -> list[Record]:
        return [
            {"id": one.run.id, "name": one.run.name}
            | {f"test_{name}_percent": score for name, score in one.scores.items()}
            | {"macs": one.run.macs, "file_bytes": one.file_bytes, "onnx_ms": one.milliseconds}
            for one in self.result
        ]


class SearchView(View[Search]):
    kind = "Search"

    @property
    def title(self) -> str:
        run = self.result.run
        return f"{run.id}: {run.name} on {run.data}, {self.result.tally}"

    def records(self) -> list[Record]:
        return self.result.rows(self.result.trials)

    def parts(self) -> Iterator[Markup]:
        search = self.result
        yield record_table(search.rows(search.record.trained))
        if search.best:
            yield markup.note(f"The best is trial {search.best.number}. {search.record.ending}")

    def figure(self, cost: str = "macs") -> go.Figure:
        require_one_of(front.COSTS, cost, "cost")
        return front.front_chart(self.result, cost)


class SearchesView(ListView[Search]):
    noun = "search"

    def records(self) -> list[Record]:
        return [
            search.run.model_dump(mode="json", include={"id", "name", "data", "status"})
            | {"trials": search.tally}
            for search in self.result
        ]


def _shown(run: Run) -> Record:
    return {
        "id": run.id,
        "name": run.name,
        "data": run.data,
        "seed": run.seed,
        "status": run.status.value,
        "MACs": count_text(run.macs),
        "test": _test_score(run),
        "training": run.train_seconds and seconds_text(run.train_seconds),
        "note": run.note,
    }


def _test_score(run: Run) -> str | None:
    return None if run.test_score is None else f"{markup.percent(run.test_score)} {run.measure}"
