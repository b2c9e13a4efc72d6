"""The perceptron and logistic regression."""

from typing import Any

from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from foldwise.algorithms.declaration import CLASSES, Algorithm, Grid, Problem, Setting

_MOST_PAIRED_CLASSES = 40


def _perceptron(setting: Setting, problem: Problem) -> Any:
    return Perceptron(tol=None, random_state=problem.seed).set_params(**setting)


def _perceptron_grid(problem: Problem) -> Grid:
    return {"eta0": [0.01], "max_iter": [5, 25]}


def _logistic(setting: Setting, problem: Problem) -> Any:
    return LogisticRegression(max_iter=300, random_state=problem.seed).set_params(**setting)


def _one_vs_rest(setting: Setting, problem: Problem) -> Any:
    single = _logistic(setting, problem)
    return single if problem.n_classes == 2 else OneVsRestClassifier(single)


def _one_vs_one(setting: Setting, problem: Problem) -> Any:
    return OneVsOneClassifier(_logistic(setting, problem))


def _logistic_grid(problem: Problem) -> Grid:
    return {"C": [1.0, 30.0] if problem.has_many_classes else [0.01, 0.1, 1.0, 10.0, 100.0]}


def _skip_pairs(problem: Problem) -> str | None:
    if problem.n_classes == 2:
        return "with two classes it is the same model as logistic_ovr"
    if problem.n_classes > _MOST_PAIRED_CLASSES:
        return (
            f"it needs a model for every pair of classes, and takes {_MOST_PAIRED_CLASSES} at most"
        )
    return None


def rows_by_classes(problem: Problem) -> int:
    """A model for each class costs as much as that many times the rows."""
    return max(20_000, 2_000_000 // max(problem.n_classes, 2))


PERCEPTRON = Algorithm(
    "perceptron",
    "Each misclassified row moves the line",
    _perceptron,
    _perceptron_grid,
    CLASSES,
    most_rows=rows_by_classes,
    cost=2,
)
LOGISTIC_OVR = Algorithm(
    "logistic_ovr",
    "Logistic regression, each class against the rest",
    _one_vs_rest,
    _logistic_grid,
    CLASSES,
    most_rows=rows_by_classes,
    complexity="C",
)
LOGISTIC_OVO = Algorithm(
    "logistic_ovo",
    "Logistic regression for each pair of classes",
    _one_vs_one,
    _logistic_grid,
    CLASSES,
    most_rows=rows_by_classes,
    skip=_skip_pairs,
    most_survivors=(2, 1),
    cost=3,
    complexity="C",
)
