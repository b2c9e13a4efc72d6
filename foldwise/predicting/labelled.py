"""A version's true score, on labelled rows that it has never met."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.champion.incumbent import metric_of_card, renumbered
from foldwise.champion.memory import Memory
from foldwise.champion.watch import is_as_expected
from foldwise.errors import InputError, counted, quoted
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.notes import Note, warning
from foldwise.predictor.schema import Schema
from foldwise.result import format_score
from foldwise.schema.batch import Rows, read_batch
from foldwise.schema.new_rows import NewRows
from foldwise.schema.row_keys import RowKeys, identifier_hashes
from foldwise.schema.target import label_positions
from foldwise.schema.typed import apply_schema
from foldwise.scoring.intervals import Scored, interval
from foldwise.scoring.metrics import all_scores
from foldwise.tracking.registry import Registry

_LOOKALIKE_SHARE = 0.05


@dataclass(frozen=True)
class Score:
    """The keys of `foldwise score --json`, as attributes."""

    name: str
    version: int
    metric: str
    score: float
    interval: list[float] | None
    metrics: dict[str, float]
    rows: int
    rows_seen: int  # trained on, and so left out
    expected: list[float] | None  # the promised score, and its interval's ends
    as_expected: bool | None  # None where nothing was promised
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def sentences(self) -> list[str]:
        span = (
            f" (95% interval {' to '.join(map(format_score, self.interval))})"
            if self.interval
            else ""
        )
        said = [
            f"On {counted(self.rows, 'new row')}, version {self.version} scores {self.metric} "
            f"{format_score(self.score)}{span}."
        ]
        if self.rows_seen:
            said.append(f"Left out {counted(self.rows_seen, 'row')} that it was trained on.")
        if self.expected and self.as_expected is not None:
            promise = f"the {format_score(self.expected[0])} that was promised"
            verdict = "is as good as" if self.as_expected else "is worse than"
            said.append(f"Allowing for chance, that {verdict} {promise}.")
        return said


def score_rows(
    registry: Registry, source: Rows, number: int | None, options: ReadOptions, query: str | None
) -> Score:
    """Scores that version, or else the champion."""
    version = registry.get(number)
    schema, model = registry.load(version)
    table = read_batch(source, schema, options, query)
    schema = replace(schema, labels=model.labels)  # format 1 kept them in the model alone
    target = schema.target.name
    if not table.lookup(target):
        raise InputError(f'{table.origin} lacks "{target}", the true answers. Add that column.')
    reading = NewRows(model, schema)
    values = reading.read(table)
    truths = apply_schema(table, replace(schema, inputs=())).values
    y, labels = _truths(truths[target], schema)
    is_seen = _seen(registry.memory(version), table, RowKeys.of(values, truths))
    rows = np.flatnonzero(~np.isnan(y) & ~is_seen)
    if not len(rows):
        cause = "was trained on all" if is_seen.all() else f'finds no "{target}" in the new ones'
        raise InputError(
            f"No row of {table.origin} can be scored: version {version.number} {cause} of its "
            f"{len(y):,} rows. Give it labelled rows that came later."
        )
    predicted = renumbered(model.predictions(values.iloc[rows]), model.labels, labels)
    scored = Scored(y[rows].astype(int) if labels else y[rows], predicted, rows)
    metric = metric_of_card(version.card, labels)
    score = metric(scored.y, predicted)
    if not np.isfinite(score):
        raise InputError(f"These {len(rows):,} rows are too few or too alike for {metric.name}.")
    span = interval(metric, scored, seed=0)
    notes = reading.notes + _target_notes(y, labels, schema)
    return Score(
        name=registry.name,
        version=version.number,
        metric=metric.name,
        score=score,
        interval=[span.low, span.high] if span else None,
        metrics=all_scores(scored.y, predicted, len(labels), metric),
        rows=len(rows),
        rows_seen=int(is_seen.sum()),
        expected=version.card.expected,
        as_expected=is_as_expected(version.card, metric, scored),
        notes=[note.text for note in notes],
    )


def _seen(memory: Memory, table: Table, keys: RowKeys) -> np.ndarray:
    """Rows with known cells. Where those are few, one with a new identifier is a lookalike."""
    is_seen = keys.positions_among(memory.keys) >= 0
    if len(is_seen) and is_seen.mean() < _LOOKALIKE_SHARE:
        for name, hashes in identifier_hashes(table, list(memory.identifiers)).items():
            is_seen &= (hashes == 0) | np.isin(hashes, memory.identifiers[name])
    return is_seen


def _truths(cells: pd.Series, schema: Schema) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Numbers, or positions among the model's labels followed by any new ones. NaN if blank."""
    if not schema.labels:
        return cells.to_numpy(), ()
    codes, found = pd.factorize(cells.astype(object).mask(cells == ""))
    positions = label_positions(list(found), schema.labels)
    new = list(found[positions < 0])
    positions[positions < 0] = len(schema.labels) + np.arange(len(new))
    return np.append(positions, np.nan)[codes], (*schema.labels, *new)


def _target_notes(y: np.ndarray, labels: tuple[Any, ...], schema: Schema) -> list[Note]:
    name = schema.target.name
    notes = []
    if blank := int(np.isnan(y).sum()):
        notes.append(
            warning("rows_dropped", f'Left out {counted(blank, "row")} without "{name}".', name)
        )
    if new := labels[len(schema.labels) :]:
        text = f"The model has never seen the class {quoted(new)}, so those rows count as wrong."
        notes.append(warning("unseen_labels", text, name))
    return notes
