"""Whether a score is more than chance, and how sure a difference between two scores is."""

import numpy as np
from scipy import stats

from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric
from foldwise.scoring.resampling import Units

LEVEL = 0.05
_PERMUTATIONS = 999
_FIRST_PERMUTATIONS = 99
_BEYOND_DOUBT = 8  # standard deviations, after which more permutations would change nothing
_PERMUTED_ROWS = 10_000


def corrected_error(differences: np.ndarray, size_ratio: float) -> float:
    """The standard error of per-fold differences (Nadeau and Bengio, 2003).

    `size_ratio` is validation rows over training rows: folds share rows, so they vary too little.
    """
    return float(np.sqrt((1 / len(differences) + size_ratio) * differences.var(ddof=1)))


def is_worse(
    metric: Metric,
    y: np.ndarray,
    pair: tuple[Predictions, Predictions],
    units: np.ndarray,
    seed: int,
    level: float = LEVEL,
) -> bool:
    """Whether the first is significantly worse than the second: paired bootstrap, one-sided."""
    clusters = Units(units)
    first, second = (one if metric.needs_scores else Predictions(one.values) for one in pair)

    def lead(rows: np.ndarray) -> float:
        return metric.sign * (metric(y[rows], first[rows]) - metric(y[rows], second[rows]))

    found = lead(clusters.order)
    if not found < 0:
        return False
    highest = np.nanquantile([lead(rows) for rows in clusters.resamples(seed)], 1 - level)
    return bool(found + (highest - found) * clusters.widening(level) < 0)


def chance_of(
    metric: Metric,
    y: np.ndarray,
    predicted: Predictions,
    units: np.ndarray,
    seed: int,
    folded: bool = False,
) -> float:
    """The p that shuffled predictions score as well (Ojala and Garriga, 2010).

    In `folded` predictions, two rows that agree by luck each help to predict the other. Luck thus
    counts twice, and has up to twice the variance that shuffling shows.
    """
    rows = np.arange(0, len(y), len(y) // _PERMUTED_ROWS + 1)
    y = y[rows]
    predicted = predicted[rows] if metric.needs_scores else Predictions(predicted.values[rows])
    clusters = Units(units[rows])
    score = metric.sign * metric(y, predicted)
    if not np.isfinite(score):
        return 0.5
    truth = y[clusters.order]
    random = np.random.default_rng(seed)

    def shuffled_scores(count: int) -> np.ndarray:
        orders = (clusters.rows(random.permutation(len(clusters))) for _ in range(count))
        return np.array([metric.sign * metric(truth, predicted[order]) for order in orders])

    luck = np.sqrt(2) if folded else 1
    lucky = shuffled_scores(_FIRST_PERMUTATIONS)
    if score - lucky.mean() < _BEYOND_DOUBT * luck * lucky.std():
        lucky = np.append(lucky, shuffled_scores(_PERMUTATIONS - _FIRST_PERMUTATIONS))
    lucky = lucky.mean() + luck * (lucky - lucky.mean())
    is_equal = np.isclose(lucky, score, rtol=1e-10, atol=0)
    # Equal scores count half, or a few rows, which allow few scores, could never show anything.
    as_good = (lucky > score)[~is_equal].sum() + is_equal.sum() / 2
    chance = (as_good + 0.5) / (len(lucky) + 1)
    if as_good == 0 and lucky.std() > 0:
        return float(min(chance, stats.norm.sf((score - lucky.mean()) / lucky.std())))
    return float(chance)


def jackknife(
    metric: Metric, y: np.ndarray, predicted: Predictions, blocks: np.ndarray
) -> np.ndarray:
    """The score with each block left out in turn."""
    predicted = predicted if metric.needs_scores else Predictions(predicted.values)
    kept = (blocks != block for block in np.unique(blocks))
    return np.array([metric(y[rows], predicted[rows]) for rows in kept])


def jackknife_error(differences: np.ndarray) -> float:
    return float(np.sqrt((len(differences) - 1) * differences.var()))
