"""Scores from stored predictions. They equal scikit-learn's, without its checks on every call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from foldwise.errors import InputError, suggestion
from foldwise.job import Task
from foldwise.predictor.predictions import Predictions


def _by_class(y: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hits, true rows and predicted rows."""
    size = max(int(y.max()), int(guess.max()), 1) + 1
    hits = np.bincount(y[y == guess], minlength=size)
    return hits, np.bincount(y, minlength=size), np.bincount(guess, minlength=size)


def _rate(kind: str, macro: bool) -> Callable[[np.ndarray, Predictions], float]:
    def score(y: np.ndarray, predicted: Predictions) -> float:
        hits, true, guessed = _by_class(y, predicted.values)
        total = {"precision": guessed, "f1": (true + guessed) / 2}.get(kind, true)
        rates = hits / np.where(total > 0, total, 1)
        present = true > 0 if kind == "balanced" else true + guessed > 0
        return float(rates[present].mean() if macro else rates[1])

    return score


def _roc_auc(y: np.ndarray, predicted: Predictions) -> float:
    """With more than two classes, the mean of each against the rest."""
    present = np.flatnonzero(np.bincount(y))
    if predicted.scores is None or len(present) < 2:
        return np.nan
    classes = present[1:] if predicted.scores.shape[1] == 2 else present
    own = y[:, None] == classes
    sizes = own.sum(axis=0)
    ranks = (rankdata(predicted.scores[:, classes], axis=0) * own).sum(axis=0, dtype="float64")
    return float(np.mean((ranks - sizes * (sizes + 1) / 2) / (sizes * (len(y) - sizes))))


def _mse(y: np.ndarray, predicted: Predictions) -> float:
    return float(np.mean((y - predicted.values) ** 2))


def _r2(y: np.ndarray, predicted: Predictions) -> float:
    return 1 - _mse(y, predicted) / float(y.var()) if np.ptp(y) > 0 else np.nan


_FORMULAS: dict[Task, dict[str, Callable[[np.ndarray, Predictions], float]]] = {
    "classification": {
        "f1_macro": _rate("f1", macro=True),
        "accuracy": lambda y, predicted: float(np.mean(y == predicted.values)),
        "balanced_accuracy": _rate("balanced", macro=True),
        "precision_macro": _rate("precision", macro=True),
        "recall_macro": _rate("recall", macro=True),
        "roc_auc": _roc_auc,
        **{kind: _rate(kind, macro=False) for kind in ("f1", "precision", "recall")},
    },
    "regression": {
        "rmse": lambda y, predicted: _mse(y, predicted) ** 0.5,
        "mse": _mse,
        "mae": lambda y, predicted: float(np.mean(np.abs(y - predicted.values))),
        "r2": _r2,
    },
}
_OF_SECOND_CLASS = ("f1", "precision", "recall")
METRIC_NAMES = tuple(name for formulas in _FORMULAS.values() for name in formulas)


@dataclass(frozen=True)
class Metric:
    name: str

    @property
    def task(self) -> Task:
        return "regression" if self.name in _FORMULAS["regression"] else "classification"

    @property
    def sign(self) -> int:
        """1 where higher is better, else -1."""
        return -1 if self.name in ("rmse", "mse", "mae") else 1

    @property
    def needs_scores(self) -> bool:
        """Whether it judges the classes' scores, and not just the chosen class."""
        return self.name == "roc_auc"

    def __call__(self, y: np.ndarray, predicted: Predictions) -> float:
        return _FORMULAS[self.task][self.name](y, predicted)


def metric_names(n_classes: int) -> list[str]:
    names = _FORMULAS["classification" if n_classes else "regression"]
    return [name for name in names if n_classes == 2 or name not in _OF_SECOND_CLASS]


def metric_for(name: str | None, n_classes: int) -> Metric:
    """The metric asked for, or the default. Regression has no classes."""
    names = metric_names(n_classes)
    if name is None or name in names:
        return Metric(name or names[0])
    if name in METRIC_NAMES:
        target = f"{n_classes} classes" if n_classes else "a number"
        raise InputError(f'The metric "{name}" doesn\'t suit {target}. {suggestion("", names)}')
    raise InputError(f'No metric "{name}". {suggestion(name, names)}')


def all_scores(y: np.ndarray, predicted: Predictions, n_classes: int) -> dict[str, float]:
    """Every metric that these rows define."""
    scores = {name: Metric(name)(y, predicted) for name in metric_names(n_classes)}
    return {name: score for name, score in scores.items() if np.isfinite(score)}
