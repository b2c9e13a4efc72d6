"""Scores from stored predictions. They equal scikit-learn's, without its checks on every call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata

from foldwise.errors import InputError, suggestion
from foldwise.predictor.predictions import Predictions

_SMALLEST_PROBABILITY = float(np.finfo("float64").eps)


@dataclass(frozen=True)
class Counts:
    """For each class, along the last axis: the rows it got right, holds, and was guessed for."""

    hits: np.ndarray
    true: np.ndarray
    guessed: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, guess: np.ndarray, classes: int = 2) -> Self:
        size = max(int(y.max()) + 1, int(guess.max()) + 1, classes)
        hits = np.bincount(y[y == guess], minlength=size)
        return cls(hits, np.bincount(y, minlength=size), np.bincount(guess, minlength=size))

    def rates(self, kind: str) -> np.ndarray:
        """Each class's precision, recall or f1."""
        if kind == "f1":
            total = (self.true + self.guessed) / 2
        else:
            total = self.guessed if kind == "precision" else self.true
        return np.asarray(self.hits / np.where(total > 0, total, 1))


@dataclass(frozen=True)
class Metric:
    """A metric, with the class and the costs that it refers to."""

    name: str
    positive: int | None = 1  # a position among the labels; None if no class stands out
    miss_cost: float | None = None  # in false alarms
    stands_for: str | None = None  # the job's metric, where this one only tunes settings for it

    @property
    def sign(self) -> int:
        """1 where higher is better, else -1."""
        return -1 if self.name in _LOSSES else 1

    @property
    def needs_scores(self) -> bool:
        """Whether it judges the classes' scores, and not just the chosen class."""
        return self.name in _OF_SCORES

    @property
    def is_of_counts(self) -> bool:
        """Whether the confusion matrix decides it."""
        return self.name in _OF_COUNTS

    @property
    def is_of_positive(self) -> bool:
        return self.name in _OF_POSITIVE

    def error(self, score: float) -> float:
        """How far the score is from a perfect one."""
        return 1 - score if self.sign > 0 else score

    def named(self, name: str) -> Self:
        """Another metric, for the same class and costs."""
        return replace(self, name=name, stands_for=None)

    def of_counts(self, counts: Counts) -> Any:
        """The score of one confusion matrix, or of many at once."""
        return _OF_COUNTS[self.name](counts, self)

    def __call__(self, y: np.ndarray, predicted: Predictions) -> float:
        if self.is_of_counts:
            return float(self.of_counts(Counts.of(y, predicted.values, (self.positive or 1) + 1)))
        if self.name in _OF_NUMBERS:
            return float(_OF_NUMBERS[self.name](y, predicted.values))
        if predicted.scores is None:
            return np.nan
        return float(_OF_SCORES[self.name](y, predicted, self))


def _macro(kind: str) -> Callable[[Counts, Metric], Any]:
    def score(counts: Counts, _: Metric) -> Any:
        present = counts.true + counts.guessed > 0
        return counts.rates(kind).sum(axis=-1) / present.sum(axis=-1)

    return score


def _of_positive(kind: str) -> Callable[[Counts, Metric], Any]:
    return lambda counts, metric: counts.rates(kind)[..., metric.positive]


def _accuracy(counts: Counts, _: Metric) -> Any:
    return counts.hits.sum(axis=-1) / counts.true.sum(axis=-1)


def _balanced_accuracy(counts: Counts, _: Metric) -> Any:
    return counts.rates("recall").sum(axis=-1) / (counts.true > 0).sum(axis=-1)


def _cost(counts: Counts, metric: Metric) -> Any:
    misses = (counts.true - counts.hits)[..., metric.positive]
    false_alarms = (counts.guessed - counts.hits)[..., metric.positive]
    return ((metric.miss_cost or 1) * misses + false_alarms) / counts.true.sum(axis=-1)


def _roc_auc(y: np.ndarray, predicted: Predictions, _: Metric) -> float:
    """With more than two classes, the mean of each against the rest, but for any of one row."""
    assert predicted.scores is not None
    present = np.flatnonzero(np.bincount(y))
    classes = present[1:]
    if predicted.scores.shape[1] > 2:
        classes = present[np.bincount(y)[present] > 1]  # one row may never have been trained on
    if len(present) < 2 or not len(classes):
        return np.nan
    own = y[:, None] == classes
    sizes = own.sum(axis=0)
    ranks = (rankdata(predicted.scores[:, classes], axis=0) * own).sum(axis=0, dtype="float64")
    return float(np.mean((ranks - sizes * (sizes + 1) / 2) / (sizes * (len(y) - sizes))))


def _average_precision(y: np.ndarray, predicted: Predictions, metric: Metric) -> float:
    """The mean, over the positive rows, of the precision among rows that score at least as high."""
    assert predicted.scores is not None
    scores = predicted.scores[:, metric.positive]
    positives = np.sort(scores[y == metric.positive])
    if not len(positives):
        return np.nan
    hits = len(positives) - np.searchsorted(positives, positives)
    guessed = len(scores) - np.searchsorted(np.sort(scores), positives)
    return float(np.mean(hits / guessed))


def _log_loss(y: np.ndarray, predicted: Predictions, _: Metric) -> float:
    if predicted.scores is None or not predicted.has_probabilities:
        return np.nan
    of_truth = predicted.scores[np.arange(len(y)), y].astype("float64")
    return float(-np.log(np.maximum(of_truth, _SMALLEST_PROBABILITY)).mean())


def _mse(y: np.ndarray, guess: np.ndarray) -> float:
    return float(np.mean((y - guess) ** 2))


def _r2(y: np.ndarray, guess: np.ndarray) -> float:
    return 1 - _mse(y, guess) / float(y.var()) if np.ptp(y) > 0 else np.nan


def _rmsle(y: np.ndarray, guess: np.ndarray) -> float:
    """A negative prediction counts as zero."""
    return _mse(np.log1p(y), np.log1p(np.maximum(guess, 0))) ** 0.5 if y.min() >= 0 else np.nan


# The first for classes, and the first for numbers, are the defaults.
_OF_COUNTS: dict[str, Callable[[Counts, Metric], Any]] = {
    "f1_macro": _macro("f1"),
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "precision_macro": _macro("precision"),
    "recall_macro": _macro("recall"),
    "f1": _of_positive("f1"),
    "precision": _of_positive("precision"),
    "recall": _of_positive("recall"),
    "cost": _cost,
}
_OF_SCORES: dict[str, Callable[[np.ndarray, Predictions, Metric], float]] = {
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
    "log_loss": _log_loss,
}
_OF_NUMBERS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "rmse": lambda y, guess: _mse(y, guess) ** 0.5,
    "mse": _mse,
    "mae": lambda y, guess: np.mean(np.abs(y - guess)),
    "r2": _r2,
    "rmsle": _rmsle,
}
_OF_POSITIVE = ("f1", "precision", "recall", "cost", "average_precision")
_LOSSES = ("rmse", "mse", "mae", "rmsle", "log_loss", "cost")
METRIC_NAMES = (*_OF_COUNTS, *_OF_SCORES, *_OF_NUMBERS)


def metric_names(n_classes: int, like: Metric) -> list[str]:
    """The metrics that apply, given the positive class and the costs of `like`."""
    if not n_classes:
        return list(_OF_NUMBERS)
    names = [*_OF_COUNTS, *_OF_SCORES]
    if like.miss_cost is None:
        names.remove("cost")
    return [name for name in names if like.positive is not None or name not in _OF_POSITIVE]


def metric_for(
    name: str | None, n_classes: int, positive: int | None = None, miss_cost: float | None = None
) -> Metric:
    """The metric asked for, or the default. Regression has no classes."""
    if positive is None and n_classes == 2:
        positive = 1
    metric = Metric(name or ("cost" if miss_cost else ""), positive, miss_cost)
    names = metric_names(n_classes, metric)
    if not metric.name or metric.name in names:
        return metric.named(metric.name or names[0])
    if n_classes and metric.name == "cost" and miss_cost is None:
        raise InputError('The metric "cost" needs --miss-cost: the false alarms that a miss costs.')
    if metric.name in METRIC_NAMES:
        target = f"{n_classes} classes" if n_classes else "a number"
        remedy = suggestion("", names)
        if n_classes and metric.is_of_positive:
            remedy = f"Name one class with --positive. Or: {remedy}"
        raise InputError(f'The metric "{metric.name}" doesn\'t suit {target}. {remedy}')
    raise InputError(f'No metric "{name}". {suggestion(metric.name, names)}')


def all_scores(
    y: np.ndarray, predicted: Predictions, n_classes: int, like: Metric | None = None
) -> dict[str, float]:
    """Every metric that these rows define, for the positive class and the costs of `like`."""
    like = like or metric_for(None, n_classes)
    metrics = [like.named(name) for name in metric_names(n_classes, like)]
    counts = Counts.of(y, predicted.values, n_classes) if n_classes else None
    scores = {
        one.name: float(one.of_counts(counts)) if counts and one.is_of_counts else one(y, predicted)
        for one in metrics
    }
    return {name: score for name, score in scores.items() if np.isfinite(score)}
