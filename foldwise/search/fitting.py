"""What workers do: score a path of settings on a fold, fit a model, predict with it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.algorithms.declaration import Algorithm, Problem, Setting
from foldwise.errors import one_line
from foldwise.predictor.model import quietly
from foldwise.predictor.predictions import Predictions, class_scores, predictions_of
from foldwise.scoring.metrics import all_scores
from foldwise.search.matrices import Block, Extras
from foldwise.workers.work import Failure

MOST_TRAINING_SCORES = 50_000
_OF_EACH_CLASS = 5


@dataclass(frozen=True)
class Scored:
    """One setting on one fold."""

    predicted: Predictions
    scores: dict[str, float]
    seconds: float


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    rows: int
    seconds: float


@dataclass(frozen=True)
class Evaluated:
    train: dict[str, float]
    test: dict[str, float]
    predicted: Predictions | None  # for the test rows
    seconds: float  # to predict the test rows, or without any, the training rows


def target_scaler() -> Any:
    # Rounding makes the target the same to the bit in any units, and with it every tree.
    rounder = FunctionTransformer(np.round, kw_args={"decimals": 9}, check_inverse=False)
    return make_pipeline(StandardScaler(), rounder.fit(np.zeros((1, 1))))


def estimator_for(algorithm: Algorithm, setting: Setting, problem: Problem) -> Any:
    """The plain scikit-learn estimator, which every shortcut must agree with."""
    estimator = algorithm.build(setting, problem)
    if problem.n_classes or not algorithm.scales_target:
        return estimator
    return TransformedTargetRegressor(estimator, transformer=target_scaler(), check_inverse=False)


def sample_rows(y: np.ndarray, most: int | None, classes: bool) -> Any:
    """The head of the rows, which are in hash order, with a few of every class."""
    if most is None or len(y) <= most:
        return slice(None)
    firsts = [np.flatnonzero(y == c)[:_OF_EACH_CLASS] for c in (np.unique(y) if classes else [])]
    late = [row for rows in firsts for row in rows if row >= most][: most // 2]
    return np.concatenate([np.arange(most - len(late)), np.array(late, dtype=int)])


def inputs_of(
    block: Block, extras: Extras | None, algorithm: Algorithm, problem: Problem
) -> tuple[Any, np.ndarray, Any, Problem]:
    rows = sample_rows(block.y_fitted, algorithm.rows_allowed(problem), bool(problem.n_classes))
    X, held_out = block.view(extras, algorithm.view, rows)
    flags = block.fitted.shape[1] - block.n_numbers
    problem = replace(problem, n_numbers=block.n_numbers, n_flags=flags)
    return X, np.array(block.y_fitted[rows]), held_out, problem


def _checked(predicted: Predictions) -> Predictions:
    parts = [predicted.values, *([] if predicted.scores is None else [predicted.scores])]
    if not all(np.isfinite(part).all() for part in parts):
        raise ValueError("its predictions are not finite numbers")
    return predicted


def _sweep(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> list[Predictions]:
    if problem.n_classes and np.ptp(y) == 0:
        # The only rows of the other classes are in this fold, and most estimators would refuse.
        certain = class_scores(np.ones((held_out.shape[0], 1)), y[:1], problem.n_classes)
        return [certain] * len(path)
    scaler = None if problem.n_classes or not algorithm.scales_target else target_scaler()
    if scaler:
        y = scaler.fit_transform(y[:, None])[:, 0]
    found = algorithm.sweep(algorithm, path, problem, X, y, held_out)
    if scaler:
        return [Predictions(scaler.inverse_transform(one.values[:, None])[:, 0]) for one in found]
    return list(found)


def score_path(
    block: Block,
    extras: Extras | None,
    algorithm: Algorithm,
    path: Sequence[Setting],
    problem: Problem,
    keep_scores: bool,
) -> list[Scored | Failure]:
    started = time.perf_counter()
    try:
        with quietly():
            X, y, held_out, local = inputs_of(block, extras, algorithm, problem)
            for setting in path:
                algorithm.check(setting, local)
            is_checked = not algorithm.is_own
            with config_context(assume_finite=is_checked, skip_parameter_validation=is_checked):
                found = [_checked(one) for one in _sweep(algorithm, path, local, X, y, held_out)]
            scores = [all_scores(block.y_scored, one, problem.n_classes) for one in found]
    except Exception as error:
        if len(path) == 1:
            return [Failure(one_line(error))]
        # One bad setting must not take its neighbours with it.
        return [
            score_path(block, extras, algorithm, [one], problem, keep_scores)[0] for one in path
        ]
    seconds = (time.perf_counter() - started) / len(path)
    kind = "int16" if problem.n_classes else "float64"
    return [
        Scored(
            Predictions(one.values.astype(kind), one.scores if keep_scores else None), s, seconds
        )
        for one, s in zip(found, scores, strict=True)
    ]


def fit_model(
    block: Block, extras: Extras | None, algorithm: Algorithm, setting: Setting, problem: Problem
) -> Fitted | Failure:
    try:
        with quietly():
            X, y, _, problem = inputs_of(block, extras, algorithm, problem)
            started = time.perf_counter()
            estimator = estimator_for(algorithm, setting, problem).fit(X, y)
    except Exception as error:
        return Failure(one_line(error))
    return Fitted(estimator, len(y), time.perf_counter() - started)


def evaluate_model(
    block: Block, extras: Extras | None, algorithm: Algorithm, estimator: Any, problem: Problem
) -> Evaluated | Failure:
    classes = problem.n_classes
    try:
        with quietly():
            X, y, held_out, _ = inputs_of(block, extras, algorithm, problem)
            started = time.perf_counter()
            own = _checked(predictions_of(estimator, X[:MOST_TRAINING_SCORES], classes))
            train = all_scores(y[:MOST_TRAINING_SCORES], own, classes)
            if not len(block.y_scored):
                return Evaluated(train, {}, None, time.perf_counter() - started)
            started = time.perf_counter()
            predicted = _checked(predictions_of(estimator, held_out, classes))
            seconds = time.perf_counter() - started
            return Evaluated(
                train, all_scores(block.y_scored, predicted, classes), predicted, seconds
            )
    except Exception as error:
        return Failure(one_line(error))
