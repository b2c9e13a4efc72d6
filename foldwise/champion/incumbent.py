"""The version in service, and what it answers for today's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.champion.card import Card
from foldwise.champion.memory import UNSEEN, Memory
from foldwise.errors import InputError
from foldwise.predictor.model import Model
from foldwise.predictor.predictions import Predictions
from foldwise.predictor.schema import Schema
from foldwise.schema.dataset import Dataset
from foldwise.schema.new_rows import NewRows
from foldwise.schema.target import label_positions
from foldwise.schema.typed import apply_schema
from foldwise.scoring.metrics import Metric

_MOST_ROWS = 50_000  # of each kind, known and new


@dataclass(frozen=True)
class Champion:
    """The version in service, with whatever of it could be loaded."""

    version: int
    card: Card
    is_held: bool = False
    schema: Schema | None = None
    memory: Memory | None = None
    model: Model | None = None
    fault: str | None = None  # why something is missing


@dataclass(frozen=True)
class Answers:
    """A version's honest answers, with classes numbered as in today's labels."""

    rows: np.ndarray  # positions in today's data
    predicted: Predictions
    is_new: np.ndarray  # for each of them, whether the version has never met it
    is_fair: np.ndarray  # false for a new row of a group that it learned from
    new_rows: int  # how many of all today's rows it has never met


def answers_of(champion: Champion, data: Dataset) -> Answers | None:
    """Its stored answers for rows that it has met, and its model's for the others.

    None if the table lacks one of its columns, or if it has no answer at all.
    """
    schema = champion.schema
    memory = champion.memory
    model = champion.model
    if not (schema and memory and all(data.table.lookup(one.name) for one in schema.inputs)):
        return None
    try:
        if model:
            values = NewRows(model, schema).read(data.table)
        else:
            values = apply_schema(data.typed, schema).values[[one.name for one in schema.inputs]]
    except InputError:
        return None
    values = values.iloc[data.rows]
    places = memory.recognise(data, values)
    known = new = np.empty(0, dtype=int)
    parts = []
    if memory.predicted:
        known = _some(np.flatnonzero((places != UNSEEN) & memory.is_answered[places]))
        parts.append(memory.predicted[places[known]])
    if model:
        new = _some(np.flatnonzero(places == UNSEEN))
        parts.append(model.predictions(values.iloc[new]))
    rows = np.concatenate([known, new])
    if not len(rows):
        return None
    predicted = Predictions.joined([part for part in parts if len(part.values)])
    is_new = np.arange(len(rows)) >= len(known)
    is_fair = np.ones(len(rows), dtype=bool)
    if memory.groups is not None and data.groups is not None:
        is_fair = ~(is_new & np.isin(data.groups[rows], memory.groups))
    labels = model.labels if model else schema.labels
    new_rows = int((places == UNSEEN).sum())
    return Answers(rows, renumbered(predicted, labels, data.labels), is_new, is_fair, new_rows)


def renumbered(predicted: Predictions, then: tuple[Any, ...], now: tuple[Any, ...]) -> Predictions:
    """Predictions of the classes `then`, as positions among the classes `now`."""
    if not now:
        return Predictions(predicted.values)
    position = label_positions(then, now)
    # A class that no longer exists is simply wrong.
    values = np.where(position < 0, len(now), position)[predicted.values]
    if predicted.scores is None:
        return Predictions(values)
    scores = np.full((len(values), len(now)), min(predicted.scores.min(), 0.0))
    scores[:, position[position >= 0]] = predicted.scores[:, position >= 0]
    return Predictions(values, scores)


def metric_of_card(card: Card, labels: tuple[Any, ...]) -> Metric:
    """The metric that the version was judged by, for these labels."""
    positive = 1 if len(labels) == 2 else None
    if card.positive is not None:
        positive = max(int(label_positions([card.positive], labels)[0]), 0)
    return Metric(card.metric, positive, card.miss_cost)


def _some(rows: np.ndarray) -> np.ndarray:
    return rows[:: max(len(rows) - 1, 0) // _MOST_ROWS + 1]
