"""95% intervals for a score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, stats

from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Counts, Metric
from foldwise.scoring.resampling import Units

_TAIL = 0.025
_DRAWS = 2000
_MOST_DRAWN_CELLS = 4_000_000
_MOST_ROWS = 200_000  # of the folds' predictions
_MANY_UNITS = 30  # fewer can't show by themselves how much units differ
_FEWEST_UNITS = 8  # with fewer in all, no interval reaches 95%
_DEPENDENT_ROWS = 0.9  # with fewer units than this for each row, rows are not independent
_HEAVY_KURTOSIS = 7  # normal errors have 3


@dataclass(frozen=True)
class Scored:
    """Rows with their truths, predictions and units."""

    y: np.ndarray
    predicted: Predictions
    units: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Scored":
        return Scored(self.y[rows], self.predicted[rows], self.units[rows])

    @classmethod
    def joined(cls, *parts: "Scored") -> Self:
        y = np.concatenate([part.y for part in parts])
        units = np.concatenate([part.units for part in parts])
        return cls(y, Predictions.joined([part.predicted for part in parts]), units)


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    doubt: str | None = None  # why it may hold the truth less often than 95% of the time


def interval(
    metric: Metric, rows: Scored, seed: int, others: Scored | None = None
) -> Interval | None:
    """Where the score on endlessly many rows like `rows` would lie.

    `others` are further held-out rows. They show how much scores vary where `rows` are too few.
    """
    score = metric(rows.y, rows.predicted)
    if not np.isfinite(score):
        return None
    pool = rows if others is None else Scored.joined(rows, others[:_MOST_ROWS])
    n_units = len(np.unique(rows.units))
    n_pooled = len(np.unique(pool.units))
    if n_pooled < 2:
        return None
    is_heavy = _has_heavy_tails(metric, pool)
    ends = [score, *_least_doubt(metric, rows, score, seed)]
    if not metric.is_of_counts or n_units < _DEPENDENT_ROWS * len(rows.y):
        ends += _by_resampling(metric, pool, n_units, score, seed)
        if others is not None and (is_heavy or n_units < _MANY_UNITS or metric.needs_scores):
            ends += _by_resampling(metric, pool, n_pooled, metric(pool.y, pool.predicted), seed)
    doubt = None
    if n_pooled < _FEWEST_UNITS:
        doubt = f"it rests on only {n_pooled} independent cases"
    elif is_heavy:
        doubt = "a few rows carry much of the error"
    lowest = -np.inf if metric.name == "r2" else 0
    highest = 1 if metric.sign > 0 else np.inf
    low, high = np.clip([np.nanmin(ends), np.nanmax(ends)], lowest, highest)
    return Interval(float(low), float(high), doubt)


def _has_heavy_tails(metric: Metric, rows: Scored) -> bool:
    if metric.name not in ("rmse", "mse", "r2"):
        return False
    errors = rows.y - rows.predicted.values
    squares = (errors / (np.abs(errors).max() or 1)) ** 2
    kurtosis = np.mean(squares**2) / max(squares.mean() ** 2, 1e-300)
    # Enough rows tame any tail that they can show.
    return bool(kurtosis > max(_HEAVY_KURTOSIS, len(errors) / 200))


def _least_doubt(metric: Metric, rows: Scored, score: float, seed: int) -> list[float]:
    """The interval of independent rows. Resampling would find no doubt in a perfect score."""
    size = len(rows.y)
    if metric.is_of_counts:
        return _dirichlet(metric, rows.y, rows.predicted.values, seed)
    if metric.name == "log_loss":
        return []
    if metric.needs_scores:
        # A ranking is no surer than its rarer side is large.
        positives = int((rows.y == (metric.positive or 0)).sum())
        size = max(2 * min(positives, size - positives), 2) if metric.positive is not None else size
        right = score * size
        return list(stats.beta.ppf([_TAIL, 1 - _TAIL], right + 0.5, size - right + 0.5))
    factors = size / stats.chi2.ppf([_TAIL, 1 - _TAIL], size)
    squared = {"mse": score * factors, "r2": 1 - (1 - score) * factors}
    return list(squared.get(metric.name, score * np.sqrt(factors)))


def _dirichlet(metric: Metric, y: np.ndarray, guess: np.ndarray, seed: int) -> list[float]:
    """Draws confusion matrices. For two classes, each cell gets half a row more."""
    size = max(int(y.max()), int(guess.max()), metric.positive or 1) + 1
    present = np.union1d(y, guess) if size > 2 else np.arange(2)
    truths = np.concatenate([y, present, present])
    guesses = np.concatenate([guess, present, np.roll(present, 1)])
    weights = np.concatenate([np.ones(len(y)), np.full(2 * len(present), 1 / len(present))])
    cells, places = np.unique(truths.astype("int64") * size + guesses, return_inverse=True)
    counts = np.bincount(places, weights)
    draws = min(_DRAWS, max(_MOST_DRAWN_CELLS // len(cells), 200))
    drawn = np.random.default_rng(seed).gamma(counts, size=(draws, len(cells)))
    true_class, guessed_class = np.divmod(cells, size)

    def summed(classes: np.ndarray, kept: np.ndarray) -> np.ndarray:
        picker = sparse.csr_array((kept, (np.arange(len(cells)), classes)), (len(cells), size))
        return np.asarray(drawn @ picker)

    every = np.ones(len(cells))
    hits = summed(true_class, every * (true_class == guessed_class))
    scores = metric.of_counts(Counts(hits, summed(true_class, every), summed(guessed_class, every)))
    return list(np.quantile(scores, [_TAIL, 1 - _TAIL]))


def _by_resampling(metric: Metric, pool: Scored, size: int, score: float, seed: int) -> list[float]:
    """Around `score`, as far as scores on `size` of the pool's units stray from the pool's own."""
    units = Units(pool.units)
    predicted = pool.predicted if metric.needs_scores else Predictions(pool.predicted.values)
    drawn = np.array([metric(pool.y[one], predicted[one]) for one in units.resamples(seed, size)])
    if np.isnan(drawn).all():
        return []
    whole = metric(pool.y, predicted)
    ends = np.nanquantile(drawn, [_TAIL, 1 - _TAIL])
    widening = units.widening(_TAIL)
    if metric.sign > 0 and metric.name != "r2":
        return list(score - widening * (ends - whole))
    # An error strays in proportion to its size.
    best = 1.0 if metric.name == "r2" else 0.0
    if whole == best or (ends == best).any():
        return list(score - widening * (ends - whole))
    return list(best + (score - best) * ((whole - best) / (ends - best)) ** widening)
