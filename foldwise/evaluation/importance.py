"""Permutation importance by the user's own columns (Breiman, 2001), for any model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif, f_regression

from foldwise.errors import RunError
from foldwise.evaluation.entries import Entry
from foldwise.predictor.model import Model, quietly
from foldwise.predictor.predictions import Predictions
from foldwise.search.fitting import MOST_TRAINING_SCORES
from foldwise.search.folds import Folds
from foldwise.workers.work import Call, Failure

MOST_COLUMNS = 100
_SCREENED_ROWS = 2000
_MOST_ROWS = 1000
_FEWEST_ROWS = 250
_MOST_PREDICTIONS = 20_000
_SECONDS = 1
_REPEATS = 5
_USUAL_TARGETS = 0.95  # no row's error counts for more than these stray from the median
_STANDARD_ERRORS = 2
_GRACE_SECONDS = 12


def importances(folds: Folds, entry: Entry) -> pd.DataFrame:
    """For each column, the `loss` from shuffling it, and the `doubt` to either side of that.

    A row's loss is its absolute error, or for classes its Brier score, which is at most 1.
    Under a squared error without bounds, one far-out row would decide the order.
    """
    assert entry.model and entry.fitted and entry.evaluated
    data = folds.data
    split = folds.split
    names = _worth_shuffling(folds)
    # Some models predict a thousand times more slowly than others, and get fewer rows.
    timed = len(split.test) or min(entry.fitted.rows, MOST_TRAINING_SCORES)
    room = min(_MOST_PREDICTIONS, int(_SECONDS * timed / (entry.evaluated.seconds + 1e-6)))
    size = int(np.clip(room // len(names), _FEWEST_ROWS, _MOST_ROWS))
    rows = (split.test if len(split.test) else split.train)[:size]
    repeats = int(np.clip(room // (len(rows) * len(names)), 1, _REPEATS))
    values = data.values.take(rows).reset_index(drop=True)
    largest = np.quantile(np.abs(data.y - np.median(data.y)), _USUAL_TARGETS) or np.inf
    arguments = (entry.model, values, names, data.y[rows], largest, repeats)
    call = Call(f"importance {entry.name}", _shuffled_losses, (), arguments, priority=-10)
    (found,) = folds.workers.run([call], folds.deadline(_GRACE_SECONDS))
    if isinstance(found, Failure):
        raise RunError(found.reason)
    return found.dropna().sort_values("loss", ascending=False, kind="stable")


def _worth_shuffling(folds: Folds) -> list[str]:
    """All columns; or of a wide table, its texts and those that go most with the target."""
    data = folds.data
    if len(data.columns) <= MOST_COLUMNS:
        return list(data.values)
    rows = folds.split.train[:_SCREENED_ROWS]
    matrix = folds.normalizer.transform(data.values.take(rows))
    with quietly():
        strengths, _ = (f_classif if data.labels else f_regression)(matrix, data.y[rows])
    order = np.argsort(-np.nan_to_num(strengths), kind="stable")
    names = [folds.normalizer.features_[position][0] for position in order]
    return list(dict.fromkeys([*data.texts, *names]))[:MOST_COLUMNS]


def _shuffled_losses(
    model: Model,
    values: pd.DataFrame,
    names: Sequence[str],
    y: np.ndarray,
    largest: float,
    repeats: int,
) -> pd.DataFrame:
    def losses(predicted: Predictions) -> np.ndarray:
        truth = np.resize(y, len(predicted.values))
        if not model.labels:
            return np.asarray(np.minimum(np.abs(truth - predicted.values), largest))
        if predicted.scores is None or not model.has_probabilities:
            return np.asarray(1.0 * (truth != predicted.values))
        is_true = truth[:, None] == np.arange(len(model.labels))
        return np.asarray(((predicted.scores - is_true) ** 2).sum(axis=1) / 2)

    random = np.random.default_rng(0)
    shuffled = np.zeros((len(names), len(y)))
    for _ in range(repeats):
        others = values.take(random.permutation(len(y)))
        predicted = model.predictions(_with_each_replaced(values, others, names))
        shuffled += losses(predicted).reshape(shuffled.shape) / repeats
    rises = shuffled - losses(model.predictions(values))
    doubt = _STANDARD_ERRORS * rises.std(axis=1) / np.sqrt(len(y))
    return pd.DataFrame({"loss": rises.mean(axis=1), "doubt": doubt}, index=list(names))


def _with_each_replaced(
    values: pd.DataFrame, others: pd.DataFrame, names: Sequence[str]
) -> pd.DataFrame:
    """The rows once for each of the named columns, with its cells taken from `others`."""
    size = len(values)
    both = pd.concat([values, others], ignore_index=True)
    turns = {name: turn for turn, name in enumerate(names)}
    columns = {}
    for name in values:
        rows = np.tile(np.arange(size), len(names))
        if name in turns:
            rows[turns[name] * size : (turns[name] + 1) * size] += size
        columns[name] = both[name].array.take(rows)
    return pd.DataFrame(columns)
