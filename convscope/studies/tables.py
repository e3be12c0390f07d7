"""A comparison as rows, and as a LaTeX table."""

from collections.abc import Sequence
from html.entities import html5
from statistics import fmean
from typing import Any

from convscope.studies.comparison import Entry, data_warnings, measure_of
from convscope.studies.costs import COSTS, Cost
from convscope.units import without_controls

# Names often hold such a letter, at which pdfLaTeX would stop. HTML calls them as LaTeX does.
GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
SYMBOLS = {html5[f"{name};"]: name for name in GREEK.split()}
SYMBOLS |= {"≤": "leq", "≥": "geq", "≈": "approx"}
LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "·": r"\textperiodcentered{}",
    }
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " ", "×": r"$\times$", "−": "$-$"}
    | {symbol: f"$\\{name}$" for symbol, name in SYMBOLS.items()}
)


def rows_of(entries: Sequence[Entry], cost: Cost) -> list[dict[str, Any]]:
    front = cost.on_front(entries)
    return [
        {
            "network": entry.name,
            **_scores(entry),
            "margin_95_percent": entry.margin,
            "seeds": len(entry.runs),
            "on_pareto_front": entry in front,
            "flops": 2 * entry.run.macs,
            "macs": entry.run.macs,
            "params": entry.run.params,
            "peak_bytes": entry.run.peak_bytes,
            "pytorch_ms": COSTS["pytorch"].of(entry),
            "onnx_ms": COSTS["onnx"].of(entry),
            "file_bytes": entry.file_bytes,
            "train_seconds": entry.train_seconds,
            "conditions": entry.conditions,
            "runs": " ".join(run.id for run in entry.runs),
            "measure": entry.measure,
            "budget": entry.run.budget,
            "test_images": entry.run.test_images,
            "data_warnings": " ".join(data_warnings([entry])).replace("`", ""),
        }
        for entry in sorted(entries, key=lambda entry: (entry.conditions, -entry.mean))
    ]


def score_column(metric: str) -> str:
    return f"test_{metric}_percent"


def score_of(row: dict[str, Any]) -> float:
    """The percentage by which a row is ranked."""
    return row[score_column(row["measure"])]


def _scores(entry: Entry) -> dict[str, Any]:
    keys = (metric.key for metric in entry.run.task_info.metrics)
    return {score_column(key): fmean(entry.percentages(key)) for key in keys}


def latex_table(entries: Sequence[Entry], cost: Cost) -> str:
    """A table for the `booktabs` package. Networks on the Pareto front are bold."""
    rows = rows_of(entries, cost)
    runtimes = {"pytorch_ms": "PyTorch (ms)", "onnx_ms": "ONNX Runtime (ms)"}
    timed = [key for key in runtimes if any(row[key] for row in rows)]
    measure = measure_of(entries).replace("accuracy", "Accuracy")
    header = ["Network", rf"{measure} (\%)", "Seeds", "MMACs", "Parameters (k)"]
    header += [runtimes[key] for key in timed]
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\toprule", _line(header)]
    conditions = None
    for row in rows:
        if row["conditions"] != conditions:
            conditions = row["conditions"]
            title = rf"\multicolumn{{{len(header)}}}{{l}}{{\emph{{{_escaped(conditions)}}}}}"
            lines += [r"\midrule", _line([title])]
        name = _escaped(row["network"])
        margin = row["margin_95_percent"]
        cells = [
            rf"\textbf{{{name}}}" if row["on_pareto_front"] else name,
            f"{score_of(row):.1f}" + ("" if margin is None else rf" $\pm$ {margin:.1f}"),
            str(row["seeds"]),
            f"{row['macs'] / 1e6:.2f}",
            f"{row['params'] / 1e3:.1f}",
            *(f"{row[key]:.2f}" if row[key] else "--" for key in timed),
        ]
        lines.append(_line(cells))
    comments = [r"% \usepackage{booktabs}"]
    comments += [f"% {_escaped(text.replace('`', ''))}" for text in data_warnings(entries)]
    return "\n".join([*comments, *lines, r"\bottomrule", r"\end{tabular}", ""])


def _escaped(text: str) -> str:
    return without_controls(text).translate(LATEX_ESCAPES)


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
