"""Scores against a cost, with the Pareto front."""

from collections.abc import Sequence

from components.common.scatter_chart import show_scatter
from convscope.charts.trade_off import trade_off_chart
from convscope.studies.comparison import Entry
from convscope.studies.costs import Cost


def trade_off_view(entries: Sequence[Entry], cost: Cost) -> None:
    show_scatter(trade_off_chart(entries, cost), cost.scatter(entries), "trade-off")
