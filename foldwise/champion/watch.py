"""Holds a version's answers on labelled rows against what it promised, and against chance."""

import numpy as np

from foldwise.champion.card import Card
from foldwise.predictor.predictions import Predictions
from foldwise.scoring import statistics
from foldwise.scoring.intervals import Scored, interval
from foldwise.scoring.metrics import Metric

_FEWEST_ROWS = 20
_ALARM = 0.01  # the chance of so bad a result from a model that knows nothing


def is_as_expected(card: Card, metric: Metric, rows: Scored) -> bool | None:
    """False if the score is below the promise by more than the doubt in both; None if unknown."""
    found = interval(metric, rows, seed=0)
    if found is None or card.expected is None:
        return None
    promised, *ends = card.expected
    score = metric(rows.y, rows.predicted)
    best_case = found.high if metric.sign > 0 else found.low
    least_promised = min(ends) if metric.sign > 0 else max(ends)
    doubt = np.hypot(best_case - score, promised - least_promised)
    return bool(metric.sign * (promised - score) <= doubt)


def is_contradicted(rows: Scored, n_classes: int) -> bool:
    """Whether the answers are worse than a baseline's, as they are once labels are swapped."""
    if len(rows.y) < _FEWEST_ROWS:
        return False
    if n_classes > 2 and _is_below_chance(Metric("accuracy"), _most_confused_pair(rows)):
        return True
    if n_classes:
        has_scores = n_classes == 2 and rows.predicted.scores is not None
        return _is_below_chance(Metric("roc_auc" if has_scores else "balanced_accuracy"), rows)
    # A level that has moved is ordinary drift. Answers that fall where the truth rises are not.
    return _is_below_chance(Metric("mse"), rows)


def shows_skill(rows: Scored, n_classes: int) -> bool:
    """Whether the answers have anything to do with the truth."""
    metric = Metric("balanced_accuracy" if n_classes else "mse")
    return statistics.chance_of(metric, rows.y, rows.predicted, rows.units, seed=0) < _ALARM


def _is_below_chance(metric: Metric, rows: Scored) -> bool:
    if len(rows.y) < _FEWEST_ROWS:
        return False
    return statistics.chance_of(metric, rows.y, rows.predicted, rows.units, seed=0) > 1 - _ALARM


def _most_confused_pair(rows: Scored) -> Scored:
    """The rows that are of one of those two classes, and were taken for one of them."""
    guess = rows.predicted.values
    size = int(max(rows.y.max(), guess.max())) + 1
    confusion = np.bincount(rows.y * size + guess, minlength=size**2).reshape(size, size)
    right = np.diag(confusion)
    crosswise = np.minimum(confusion, confusion.T) - np.maximum.outer(right, right)
    np.fill_diagonal(crosswise, -len(guess))
    pair = np.unravel_index(crosswise.argmax(), crosswise.shape)
    chosen = np.isin(rows.y, pair) & np.isin(guess, pair)
    return Scored(rows.y[chosen], Predictions(guess[chosen]), rows.units[chosen])
