"""What workers do: score a path of settings on a fold, fit a model, predict with it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.algorithms.declaration import (
    LOG_TARGET,
    Algorithm,
    Problem,
    Setting,
    last_step,
    without,
)
from foldwise.errors import one_line
from foldwise.predictor.model import quietly
from foldwise.predictor.predictions import Predictions, class_scores, predictions_of
from foldwise.predictor.targets import LogScale
from foldwise.scoring.metrics import Metric, all_scores
from foldwise.search.matrices import Block, Extras
from foldwise.workers.work import Failure

MOST_TRAINING_SCORES = 50_000
_OF_EACH_CLASS = 5
_PAST_ITS_BEST = Failure("the loss had stopped falling on the first fold", is_pointless=True)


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


def _target_steps(algorithm: Algorithm, setting: Setting, problem: Problem) -> Any:
    """What a numeric target passes through before the fit; None if nothing."""
    if problem.n_classes:
        return None
    steps = [LogScale()] if setting.get(LOG_TARGET) else []
    if algorithm.scales_target:
        # Rounding makes the target the same to the bit in any units, and with it every tree.
        rounder = FunctionTransformer(np.round, kw_args={"decimals": 9}, check_inverse=False)
        steps += [StandardScaler(), rounder.fit(np.zeros((1, 1)))]
    return make_pipeline(*steps) if steps else None


def estimator_for(algorithm: Algorithm, setting: Setting, problem: Problem) -> Any:
    """The plain scikit-learn estimator, which every shortcut must agree with."""
    estimator = algorithm.build(without(setting, LOG_TARGET), problem)
    if (steps := _target_steps(algorithm, setting, problem)) is None:
        return estimator
    return TransformedTargetRegressor(estimator, transformer=steps, check_inverse=False)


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


@contextmanager
def checked_once(
    algorithm: Algorithm, settings: Sequence[Setting], problem: Problem
) -> Iterator[None]:
    """Checks the settings now, so that an ensemble needn't check them again for every tree."""
    for setting in settings:
        algorithm.check(without(setting, LOG_TARGET), problem)
    is_checked = not algorithm.is_own
    with config_context(assume_finite=is_checked, skip_parameter_validation=is_checked):
        yield


def _sweep(
    algorithm: Algorithm,
    path: Sequence[Setting],
    problem: Problem,
    X: Any,
    y: Any,
    held_out: Any,
    truth: np.ndarray | None,
) -> list[Predictions]:
    """Predictions for the path. With the `truth`, a pilot may leave out its last settings."""
    if problem.n_classes and np.ptp(y) == 0:
        # The only rows of the other classes are in this fold, and most estimators would refuse.
        certain = class_scores(np.ones((held_out.shape[0], 1)), y[:1], problem.n_classes)
        return [certain] * len(path)
    steps = _target_steps(algorithm, path[0], problem)
    path = [without(setting, LOG_TARGET) for setting in path]
    with checked_once(algorithm, path, problem):
        if steps:
            y = steps.fit_transform(y[:, None])[:, 0]
        if algorithm.pilot and truth is not None:
            watched = steps.transform(truth[:, None])[:, 0] if steps else truth
            found = algorithm.pilot(algorithm, path, problem, X, y, held_out, watched)
        else:
            found = list(algorithm.sweep(algorithm, path, problem, X, y, held_out))
        if steps:
            return [
                Predictions(steps.inverse_transform(one.values[:, None])[:, 0]) for one in found
            ]
        return found


def score_path(
    block: Block,
    extras: Extras | None,
    algorithm: Algorithm,
    path: Sequence[Setting],
    problem: Problem,
    metric: Metric,
    keep_scores: bool,
    is_pilot: bool,
) -> list[Scored | Failure]:
    """How each of the path's settings does on one fold."""
    started = time.perf_counter()
    try:
        with quietly():
            X, y, held_out, local = inputs_of(block, extras, algorithm, problem)
            truth = block.y_scored if is_pilot else None
            found = list(map(_checked, _sweep(algorithm, path, local, X, y, held_out, truth)))
            scores = [all_scores(block.y_scored, one, problem.n_classes, metric) for one in found]
    except Exception as error:
        if len(path) == 1:
            return [Failure(one_line(error))]
        # One bad setting must not take its neighbours with it.
        return [
            score_path(block, extras, algorithm, [one], problem, metric, keep_scores, False)[0]
            for one in path
        ]
    seconds = (time.perf_counter() - started) / len(found)
    kind = "int16" if problem.n_classes else "float64"
    outcomes: list[Scored | Failure] = [
        Scored(
            Predictions(one.values.astype(kind), one.scores if keep_scores else None), s, seconds
        )
        for one, s in zip(found, scores, strict=True)
    ]
    return outcomes + [_PAST_ITS_BEST] * (len(path) - len(found))


def fit_model(
    block: Block,
    extras: Extras | None,
    algorithm: Algorithm,
    setting: Setting,
    problem: Problem,
    threads: int,
) -> Fitted | Failure:
    if threads > 1:
        setting = setting | {"n_jobs": threads}
    try:
        with quietly(), checked_once(algorithm, [setting], problem):
            X, y, _, problem = inputs_of(block, extras, algorithm, problem)
            started = time.perf_counter()
            estimator = estimator_for(algorithm, setting, problem).fit(X, y)
    except Exception as error:
        return Failure(one_line(error))
    if threads > 1:
        last_step(estimator).set_params(n_jobs=1)  # it may predict on a smaller machine
    return Fitted(estimator, len(y), time.perf_counter() - started)


def evaluate_model(
    block: Block,
    extras: Extras | None,
    algorithm: Algorithm,
    estimator: Any,
    problem: Problem,
    metric: Metric,
) -> Evaluated | Failure:
    classes = problem.n_classes
    try:
        with quietly():
            X, y, held_out, _ = inputs_of(block, extras, algorithm, problem)
            started = time.perf_counter()
            own = _checked(predictions_of(estimator, X[:MOST_TRAINING_SCORES], classes))
            train = all_scores(y[:MOST_TRAINING_SCORES], own, classes, metric)
            if not len(block.y_scored):
                return Evaluated(train, {}, None, time.perf_counter() - started)
            started = time.perf_counter()
            predicted = _checked(predictions_of(estimator, held_out, classes))
            seconds = time.perf_counter() - started
            return Evaluated(
                train, all_scores(block.y_scored, predicted, classes, metric), predicted, seconds
            )
    except Exception as error:
        return Failure(one_line(error))
