"""Permutation importance by the user's own columns (Breiman, 2001), for any model."""

import numpy as np
import pandas as pd

from foldwise.errors import RunError
from foldwise.evaluation.entries import Entry
from foldwise.predictor.model import Model
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric
from foldwise.search.fitting import MOST_TRAINING_SCORES
from foldwise.search.folds import Folds
from foldwise.workers.work import Call, Failure

_MOST_COLUMNS = 300
_MOST_ROWS = 1000
_FEWEST_ROWS = 100
_MOST_PREDICTIONS = 30_000
_SECONDS = 1
_REPEATS = 5
_GRACE_SECONDS = 12


def importances(folds: Folds, entry: Entry) -> pd.DataFrame:
    """For each column, the `loss` of score from shuffling it and that loss's `spread`."""
    assert entry.model and entry.fitted and entry.evaluated
    data = folds.data
    split = folds.split
    columns = len(data.columns)
    if columns > _MOST_COLUMNS:
        raise RunError(f"it is worked out for at most {_MOST_COLUMNS} columns")
    # Some models predict a thousand times more slowly than others, and get fewer rows.
    timed = len(split.test) or min(entry.fitted.rows, MOST_TRAINING_SCORES)
    room = min(_MOST_PREDICTIONS, int(_SECONDS * timed / (entry.evaluated.seconds + 1e-6)))
    size = int(np.clip(room // (3 * columns), _FEWEST_ROWS, _MOST_ROWS))
    rows = (split.test if len(split.test) else split.train)[:size]
    repeats = int(np.clip(room // (len(rows) * columns), 1, _REPEATS))
    values = data.values.take(rows).reset_index(drop=True)
    arguments = (entry.model, values, data.y[rows], entry.tuning.metric, repeats)
    call = Call(f"importance {entry.name}", _shuffled_losses, (), arguments)
    (found,) = folds.workers.run([call], folds.deadline(_GRACE_SECONDS))
    if isinstance(found, Failure):
        raise RunError(found.reason)
    return found.dropna().sort_values("loss", ascending=False, kind="stable")


def _shuffled_losses(
    model: Model, values: pd.DataFrame, y: np.ndarray, metric: Metric, repeats: int
) -> pd.DataFrame:
    random = np.random.default_rng(0)
    size = len(y)
    plain = model.predictions(values)
    losses = np.zeros((repeats, values.shape[1]))
    for repeat in range(repeats):
        order = random.permutation(size)
        shuffled = model.predictions(with_each_replaced(values, values.take(order)))
        for column in range(values.shape[1]):
            part: Predictions = shuffled[column * size : (column + 1) * size]
            losses[repeat, column] = metric.sign * (metric(y, plain) - metric(y, part))
    figures = {"loss": losses.mean(axis=0), "spread": losses.std(axis=0)}
    return pd.DataFrame(figures, index=values.columns)


def with_each_replaced(values: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The rows once for each column, with that column's cells taken from `others`."""
    size = len(values)
    both = pd.concat([values, others], ignore_index=True)
    columns = {}
    for position, name in enumerate(values):
        rows = np.tile(np.arange(size), values.shape[1])
        rows[position * size : (position + 1) * size] += size
        columns[name] = both[name].array.take(rows)
    return pd.DataFrame(columns)
