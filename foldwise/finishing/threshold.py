"""Chooses when a class is predicted: the threshold for two classes, or a leaning for each."""

import numpy as np

from foldwise.scoring.metrics import Counts, Metric

# Calling every row positive, or nearly none, would max these out.
_UNTUNED = ("precision", "recall", "precision_macro")
_THRESHOLDS = np.r_[0.001, 0.002, 0.005, np.arange(1, 100) / 100, 0.995, 0.998, 0.999]
_POWERS = (0, 0.25, 0.5, 0.75, 1)  # of a class's rarity, by which it is favoured


def leanings_for(probabilities: np.ndarray, metric: Metric) -> np.ndarray:
    """The leanings with the best score to be expected, if the probabilities are true.

    Counting each row's probabilities in place of its label makes the choice far steadier.
    """
    n_classes = probabilities.shape[1]
    if metric.miss_cost is not None:
        return _towards(metric.positive, metric.miss_cost, n_classes)
    if not metric.is_of_counts or metric.name in _UNTUNED:
        return np.ones(n_classes)
    if n_classes == 2 or metric.is_of_positive:
        mildest_first = _THRESHOLDS[np.argsort(np.abs(_THRESHOLDS - 0.5), kind="stable")]
        candidates = [_towards(metric.positive, 1 / one - 1, n_classes) for one in mildest_first]
    else:
        candidates = [probabilities.mean(axis=0) ** -power for power in _POWERS]
    by_class = np.ascontiguousarray(probabilities.T)
    scores = [metric.of_counts(_expected(by_class, leanings)) for leanings in candidates]
    return candidates[int(np.argmax(np.round(scores, 9)))]


def _towards(positive: int | None, factor: float, n_classes: int) -> np.ndarray:
    leanings = np.ones(n_classes)
    leanings[positive] = factor
    return leanings


def _expected(by_class: np.ndarray, leanings: np.ndarray) -> Counts:
    weighted = by_class * leanings[:, None]
    chosen = weighted == weighted.max(axis=0)
    return Counts((by_class * chosen).sum(axis=1), by_class.sum(axis=1), chosen.sum(axis=1))
