"""Whether a newly trained model takes the champion's place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.algorithms.declaration import predictions_of
from foldwise.estimators.columns import level_keys, tidy
from foldwise.evaluation.details import inner_estimator
from foldwise.result import format_score
from foldwise.scoring import statistics
from foldwise.scoring.metrics import Metric, Predictions
from foldwise.search.fitting import quietly

FEWEST_FAIR_ROWS = 20
_FEWEST_FAIR_UNITS = 4


@dataclass(frozen=True)
class Decision:
    takes_over: bool
    reason: str


def predictions_in(
    labels: tuple[Any, ...], pipeline: Pipeline, values: pd.DataFrame
) -> Predictions:
    """An earlier model's predictions, with classes numbered as in today's `labels`."""
    with quietly():
        X = pipeline["features"].transform(values)
        if not labels:
            return predictions_of(pipeline["model"], X, 0)
        own = pipeline["model"].labels
        predicted = predictions_of(inner_estimator(pipeline), X, len(own))
    today, then = (level_keys(tidy(pd.Series(list(map(str, one))))) for one in (labels, own))
    position = pd.Index(today).get_indexer(then)
    assert predicted.scores is not None
    scores = np.full((len(values), len(labels)), predicted.scores.min())
    scores[:, position[position >= 0]] = predicted.scores[:, position >= 0]
    # A class that no longer exists is simply wrong.
    return Predictions(np.where(position < 0, len(labels), position)[predicted.values], scores)


def contest(
    metric: Metric,
    y: np.ndarray,
    pair: tuple[Predictions, Predictions] | None,
    units: np.ndarray,
    seed: int,
) -> Decision:
    """`pair` is the challenger's and the champion's predictions for rows new to both."""
    enough = len(y) >= FEWEST_FAIR_ROWS and len(np.unique(units)) >= _FEWEST_FAIR_UNITS
    if pair is None or not enough or not np.isfinite(metric(y, pair[0])):
        return Decision(True, f"no contest was possible: {len(y):,} rows are new to both")
    new, old = (format_score(metric(y, predicted)) for predicted in pair)
    figures = f"on the {len(y):,} rows that neither trained on ({metric.name} {new} against {old})"
    if statistics.is_worse(metric, y, pair, units, seed):
        return Decision(False, f"it is significantly worse {figures}")
    better = metric.sign * (metric(y, pair[0]) - metric(y, pair[1])) > 0
    return Decision(True, f"it is {'better' if better else 'not significantly worse'} {figures}")
