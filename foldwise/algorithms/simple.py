"""The baseline, naive Bayes, and the blend's place among the algorithms."""

from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.algorithms.declaration import CLASSES, Algorithm, Grid, Problem, Setting
from foldwise.predictor.bayes import MixedNaiveBayes


def _baseline(setting: Setting, problem: Problem) -> Any:
    return DummyClassifier(**setting) if problem.n_classes else DummyRegressor(**setting)


def _bayes(setting: Setting, problem: Problem) -> Any:
    return MixedNaiveBayes(n_numbers=problem.n_numbers, n_flags=problem.n_flags, **setting)


def _bayes_grid(problem: Problem) -> Grid:
    counts = {"alpha": [0.03, 0.1, 0.3, 1.0]} if problem.n_words or problem.n_flags else {}
    return counts | ({"var_smoothing": [1e-9, 1e-3, 0.1]} if problem.n_numbers else {})


def _skip_blend(problem: Problem) -> str:
    return "it is made of other algorithms' predictions, by the task blend"


BASELINE = Algorithm(
    "baseline", "The most frequent class, or the mean", _baseline, scales_target=False, cost=0
)
NAIVE_BAYES = Algorithm(
    "naive_bayes",
    "Multinomial on words and levels, Gaussian on numbers",
    _bayes,
    _bayes_grid,
    CLASSES,
    view="counts",
    complexity="alpha",
)


BLEND = Algorithm("blend", "A weighted mean of the others, calibrated", _baseline, skip=_skip_blend)
