"""How sure a score, or a difference between two scores, is."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric

LEVEL = 0.05
_RESAMPLES = 1000
_FEWEST_RESAMPLES = 100
_RESAMPLED_ROWS = 10_000_000
_PERMUTATIONS = 999
_PERMUTED_ROWS = 10_000


def corrected_t(differences: np.ndarray, size_ratio: float) -> float:
    """The two-sided p of per-fold differences (Nadeau and Bengio, 2003).

    `size_ratio` is validation rows over training rows: folds share rows, so they vary too little.
    """
    variance = (1 / len(differences) + size_ratio) * differences.var(ddof=1)
    if variance == 0:
        return float(differences[0] == 0)
    t = differences.mean() / np.sqrt(variance)
    return float(2 * stats.t.sf(abs(t), len(differences) - 1))


class _Clusters:
    """Rows by unit, to be drawn or shuffled whole."""

    def __init__(self, units: np.ndarray) -> None:
        self.order = np.argsort(units, kind="stable")
        _, self.starts, self.sizes = np.unique(
            units[self.order], return_index=True, return_counts=True
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        sizes = self.sizes[chosen]
        shifts = np.repeat(self.starts[chosen] - (sizes.cumsum() - sizes), sizes)
        return np.asarray(self.order[shifts + np.arange(sizes.sum())])

    def resamples(self, seed: int) -> Iterator[np.ndarray]:
        random = np.random.default_rng(seed)
        count = np.clip(_RESAMPLED_ROWS // len(self.order), _FEWEST_RESAMPLES, _RESAMPLES)
        for _ in range(count):
            yield self.rows(random.integers(len(self), size=len(self)))

    def tail(self, level: float) -> float:
        """Few units make percentiles too narrow; this widens them (Hesterberg, 2015)."""
        n = max(len(self), 2)
        return float(stats.norm.cdf(-np.sqrt(n / (n - 1)) * stats.t.isf(level, n - 1)))


def interval(
    metric: Metric, y: np.ndarray, predicted: Predictions, units: np.ndarray, seed: int
) -> tuple[float, float] | None:
    """95% for the score, from a bootstrap over units."""
    score = metric(y, predicted)
    clusters = _Clusters(units)
    if not np.isfinite(score) or len(clusters) < 2:
        return None
    scores = np.array([metric(y[rows], predicted[rows]) for rows in clusters.resamples(seed)])
    tail = clusters.tail(LEVEL / 2)
    low, high = np.nanquantile(scores, [tail, 1 - tail])
    if metric.task == "classification":
        # A bootstrap finds no doubt in a perfect score; Wilson's (1927) interval does.
        wilson = stats.binomtest(round(score * len(y)), len(y)).proportion_ci(method="wilson")
        ends = np.array([wilson.low, wilson.high])
    else:
        # Nor in a few errors that happen to be alike; normal errors' chi-square interval does.
        factors = len(y) / stats.chi2.ppf([LEVEL / 2, 1 - LEVEL / 2], len(y))
        squared = {"mse": score * factors, "r2": 1 - (1 - score) * factors}
        ends = squared.get(metric.name, score * np.sqrt(factors))
    return float(min(low, score, *ends)), float(max(high, score, *ends))


def is_worse(
    metric: Metric,
    y: np.ndarray,
    pair: tuple[Predictions, Predictions],
    units: np.ndarray,
    seed: int,
    level: float = LEVEL,
) -> bool:
    """Whether the first is significantly worse than the second: paired bootstrap, one-sided."""
    clusters = _Clusters(units)
    (first, second) = pair

    def lead(rows: np.ndarray) -> float:
        return metric.sign * (metric(y[rows], first[rows]) - metric(y[rows], second[rows]))

    if not lead(clusters.order) < 0:
        return False
    leads = np.array([lead(rows) for rows in clusters.resamples(seed)])
    return bool(np.nanquantile(leads, 1 - clusters.tail(level)) < 0)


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
    predicted = predicted[rows]
    clusters = _Clusters(units[rows])
    score = metric.sign * metric(y, predicted)
    truth = y[clusters.order]
    random = np.random.default_rng(seed)
    shuffles = (clusters.rows(random.permutation(len(clusters))) for _ in range(_PERMUTATIONS))
    lucky = metric.sign * np.array([metric(truth, predicted[order]) for order in shuffles])
    if folded:
        lucky = lucky.mean() + np.sqrt(2) * (lucky - lucky.mean())
    worse = int((lucky < score - 1e-12 * abs(score)).sum())
    return 1 - worse / (1 + _PERMUTATIONS)


def jackknife(
    metric: Metric, y: np.ndarray, predicted: Predictions, blocks: np.ndarray
) -> np.ndarray:
    """The score with each block left out in turn."""
    kept = (blocks != block for block in np.unique(blocks))
    return np.array([metric(y[rows], predicted[rows]) for rows in kept])


def jackknife_error(differences: np.ndarray) -> float:
    return float(np.sqrt((len(differences) - 1) * differences.var()))
