"""The numbers behind the report's pictures. They come after the winner is chosen, on samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Problem, Setting
from foldwise.errors import RunError
from foldwise.evaluation.entries import Entry
from foldwise.predictor.model import quietly
from foldwise.predictor.predictions import Predictions, predictions_of
from foldwise.search.fitting import (
    estimator_for,
    inputs_of,
    sample_rows,
)
from foldwise.search.folds import Folds
from foldwise.search.matrices import Block, Extras, take_rows
from foldwise.workers.work import Call, Failure

_SCORED_ROWS = 1000
_CURVE_ROWS = 8000
_BOOTSTRAP_ROWS = 2000
_BOOTSTRAPS = 8
_OWN_ROWS = 400
_FORESTS = ("random_forest", "extra_trees")
_FOREST_TREES = 30  # enough for the shape of a curve
_GRACE_SECONDS = 12


@dataclass(frozen=True)
class Curve:
    """Scores against the number of training rows."""

    rows: list[int]
    train: list[float]
    validation: list[float]


@dataclass(frozen=True)
class BiasVariance:
    """Squared error for numbers; shares of rows for classes (Domingos, 2000)."""

    bias: float  # the error of the average model, which includes the data's own noise
    variance: float  # how far single models stray from it
    rows: int
    fits: int


def _results(folds: Folds, calls: list[Call]) -> list[Any]:
    results = folds.workers.run(calls, folds.deadline(_GRACE_SECONDS))
    if not (found := [result for result in results if not isinstance(result, Failure)]):
        raise RunError(results[0].reason)
    return found


def _refit(
    block: Block,
    extras: Extras | None,
    algorithm: Algorithm,
    setting: Setting,
    problem: Problem,
    size: int,
    draw: int | None,
) -> tuple[np.ndarray, Predictions, Predictions]:
    """A fit on `size` rows, resampled if there is a `draw`: its targets, and two predictions."""
    with quietly():
        X, y, held_out, problem = inputs_of(block, extras, algorithm, problem)
        rows = np.arange(len(y))[sample_rows(y, size, bool(problem.n_classes))]
        if draw is not None:
            rows = np.random.default_rng([problem.seed, draw]).choice(rows, len(rows))
        model = estimator_for(algorithm, setting, problem).fit(take_rows(X, rows), y[rows])
        shown = rows[: _OWN_ROWS if draw is None else 1]
        parts = (take_rows(X, shown), held_out[:_SCORED_ROWS])
        own, other = (predictions_of(model, part, problem.n_classes) for part in parts)
    return y[shown], own, other


def _refit_call(folds: Folds, entry: Entry, fold: int, size: int, draw: int | None) -> Call:
    setting = entry.setting
    if entry.name in _FORESTS:
        setting = setting | {"n_estimators": min(setting["n_estimators"], _FOREST_TREES)}
    arguments = (setting, folds.problem, size, draw)
    return folds.call(_refit, fold, entry.algorithm, (entry.setting, size, draw), *arguments)


def _last_folds(folds: Folds, rows_wanted: int, most: int) -> list[int]:
    """The last folds, as many as it takes to score enough rows."""
    sizes = np.cumsum([len(scored) for _, scored in folds.split.folds[::-1]])
    count = min(int(np.searchsorted(sizes, rows_wanted)) + 1, len(sizes), most)
    return list(range(len(sizes)))[-1 if folds.split.forward else -count :]


def _truth(folds: Folds, chosen: list[int]) -> np.ndarray:
    return np.concatenate([folds.data.y[folds.split.folds[f][1][:_SCORED_ROWS]] for f in chosen])


def _is_slow(entry: Entry) -> bool:
    """Ensembles take long even on a few rows."""
    return "n_estimators" in entry.setting or entry.name == "gradient_boosting"


def _full_size(folds: Folds, entry: Entry, chosen: list[int]) -> int:
    rows = min(len(folds.split.folds[fold][0]) for fold in chosen)
    return min(rows, entry.algorithm.rows_allowed(folds.problem) or rows)


def learning_curve(folds: Folds, entry: Entry) -> Curve:
    chosen = _last_folds(folds, 600, 2 if _is_slow(entry) else 30)
    metric = entry.tuning.metric
    full = _full_size(folds, entry, chosen)
    y = _truth(folds, chosen)
    top = min(full, _CURVE_ROWS)
    smallest = min(top // 2, max(top // 16, 4 * folds.problem.n_classes, 8))
    sizes = np.unique(np.geomspace(smallest, top, 5).round().astype(int)).tolist()
    calls = [_refit_call(folds, entry, fold, size, None) for size in sizes for fold in chosen]
    results = folds.workers.run(calls, folds.deadline(_GRACE_SECONDS))
    curve = Curve([], [], [])
    for position, size in enumerate(sizes):
        fits = results[position * len(chosen) :][: len(chosen)]
        # A setting may need more rows than the smallest sizes have.
        if not any(isinstance(fit, Failure) for fit in fits):
            curve.rows.append(size)
            curve.train.append(float(np.mean([metric(own_y, own) for own_y, own, _ in fits])))
            curve.validation.append(metric(y, Predictions.joined([fit[2] for fit in fits])))
    if full > 1.5 * top and entry.evaluated and entry.tuning.out_of_fold:
        starts = np.cumsum([0, *(len(scored) for _, scored in folds.split.folds)])
        same = np.concatenate([np.arange(starts[f], starts[f + 1])[:_SCORED_ROWS] for f in chosen])
        curve.rows.append(full)
        curve.train.append(entry.evaluated.train[metric.name])
        curve.validation.append(metric(y, entry.tuning.out_of_fold[same]))
    if len(curve.rows) < 2:
        raise RunError(
            next((one.reason for one in results if isinstance(one, Failure)), "too few rows")
        )
    return curve


def bias_variance(folds: Folds, entry: Entry) -> BiasVariance:
    chosen = _last_folds(folds, 300, 1 if _is_slow(entry) else 20)
    size = min(_full_size(folds, entry, chosen), _BOOTSTRAP_ROWS)
    parts = []
    for fold in chosen:
        calls = [_refit_call(folds, entry, fold, size, draw) for draw in range(_BOOTSTRAPS)]
        guesses = np.array([fit[2].values for fit in _results(folds, calls)])
        y = _truth(folds, [fold])
        if folds.data.labels:
            main = np.array([np.bincount(column).argmax() for column in guesses.T])
            parts.append([main != y, (guesses != main).mean(axis=0)])
        else:
            variance = guesses.var(axis=0, ddof=1)
            # The mean of a few fits still varies, and that part isn't bias.
            parts.append([(guesses.mean(axis=0) - y) ** 2 - variance / len(guesses), variance])
    bias, variance = np.hstack(parts).mean(axis=1)
    return BiasVariance(max(float(bias), 0.0), float(variance), size, _BOOTSTRAPS)


def advice(folds: Folds, entry: Entry, curve: Curve | None, parts: BiasVariance | None) -> str:
    """One sentence, from the gap to the training score, the curve's slope and the variance."""
    assert entry.evaluated
    metric = entry.tuning.metric

    def error(score: float) -> float:
        return 1 - score if metric.sign > 0 else score

    skill = entry.cv.get("r2", entry.cv.get("balanced_accuracy", 0))
    if skill > 0.985:
        return "Little error is left: check that every column is known at the time you predict."
    gap = error(entry.evaluated.train.get(metric.name, np.nan)) < 0.7 * error(entry.cv[metric.name])
    varies = parts.variance > 0.7 * parts.bias if parts else gap
    climbing = curve is not None and error(curve.validation[-1]) < 0.95 * error(
        curve.validation[-2]
    )
    if gap and varies:
        remedy = "more rows should help most" if climbing else "try a simpler or stricter setting"
        return f"It overfits: it follows its training rows too closely, so {remedy}."
    if climbing:
        return "Its score still improves with the number of rows, so more rows should help."
    if varies:
        return "It changes much with the rows that it is given: more rows would steady it."
    if gap:
        return (
            "It fits its training rows closely but is stable: new columns are the likeliest gain."
        )
    return (
        "It underfits, or the rest is noise: more rows won't help, so try new columns or a more "
        "flexible model."
    )
