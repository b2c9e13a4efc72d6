"""The target in each level or quarter of the columns that matter: plain counts, with no model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column
from foldwise.report.blocks import FEWEST_TO_NAME, Block, Subject, bars, shortened
from foldwise.report.reliance import leading
from foldwise.result import format_score
from foldwise.schema.dataset import Dataset

_MOST_COLUMNS = 5
_MOST_GROUPS = 10
_LONGEST_CELL = 28


def outcome_by_column(subject: Subject, found: pd.DataFrame) -> Iterator[Block]:
    data = subject.outcome.data
    columns = {column.name: column for column in data.columns if column.role != "text"}
    first = [columns[name] for name in leading(found).index if name in columns]
    for column in first[:_MOST_COLUMNS]:
        groups = _groups(data, column)
        if len(groups) > 1:
            yield _outcomes(subject, column, groups)


def _groups(data: Dataset, column: Column) -> dict[str, np.ndarray]:
    """The rows of each level or quarter, named by the cells as they were written."""
    values = data.values[column.name].reset_index(drop=True)
    cells = data.table.cells[column.name]

    def written(row: int) -> str:
        return shortened(cells.iloc[data.rows[row]], _LONGEST_CELL).strip()

    keys = values
    if column.role != "category" and values.nunique() > _MOST_GROUPS:
        edges = values.quantile([0.25, 0.5, 0.75], interpolation="lower").unique()
        # Where one value fills the top quarters, it must not swallow the rest.
        edges = [*edges[edges < values.max()]] or [values[values < values.max()].max()]
        keys = pd.cut(values, [-np.inf, *edges, np.inf])
    parts = [part for _, part in values.groupby(keys, observed=True, dropna=False)]
    sizes = sorted((len(part) for part in parts), reverse=True)[:_MOST_GROUPS]
    groups = {}
    for part in [one for one in parts if len(one) >= max(sizes[-1], FEWEST_TO_NAME)]:
        if part.isna().all() or part.iloc[0] == "":
            name = "(blank)"
        elif part.nunique() == 1:
            name = written(part.index[0])
        else:
            name = f"{written(part.idxmin())} to {written(part.idxmax())}"
        groups[f"{name} ({len(part):,} rows)"] = part.index.to_numpy()
    return dict(list(groups.items())[:_MOST_GROUPS])


def _outcomes(subject: Subject, column: Column, groups: dict[str, np.ndarray]) -> Block:
    data = subject.outcome.data
    positive = subject.outcome.metric.positive
    title = f"{shortened(data.target.name)} by {shortened(column.name)}"
    aside = "These are the table's own figures, with the other columns left as they come."
    if not data.labels:
        means = {name: float(data.y[rows].mean()) for name, rows in groups.items()}
        lines = [(name, mean, format_score(mean)) for name, mean in means.items()]
        return bars(title, lines, f"The average. {aside}")
    lines = []
    for name, rows in groups.items():
        shares = np.bincount(data.y[rows], minlength=len(data.labels)) / len(rows)
        chosen = shares.argmax() if positive is None else positive
        label = f"{shortened(data.labels[chosen], _LONGEST_CELL)} " if positive is None else ""
        lines.append((name, shares[chosen], f"{label}{shares[chosen]:.0%}"))
    what = "The commonest class, and its share."
    if positive is not None:
        what = f"The share of rows with {subject.class_name(positive)}."
    return bars(title, lines, f"{what} {aside}", full=1)
