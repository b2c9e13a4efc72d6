"""The numbers behind the report's pictures. They come after the winner is chosen, on samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.algorithms.declaration import Algorithm, Problem, Setting
from foldwise.errors import RunError, one_line
from foldwise.evaluation.entries import Entry
from foldwise.predictor.model import quietly
from foldwise.predictor.predictions import Predictions, predictions_of
from foldwise.scoring.statistics import jackknife, jackknife_error
from foldwise.search.fitting import checked_once, estimator_for, inputs_of, sample_rows
from foldwise.search.folds import Folds
from foldwise.search.matrices import Block, Extras, take_rows
from foldwise.workers.work import Call, Failure

_SCORED_ROWS = 1000
_CURVE_ROWS = 3000
_CURVE_SIZES = 4
_DEAR_CURVE_SIZES = 3
_FEWEST_CURVE_FOLDS = 3
_BLOCKS = 20  # of rows, for the jackknife
_BOOTSTRAP_ROWS = 1000
_BOOTSTRAPS = 6
_DEAR_BOOTSTRAPS = 4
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
    folds: int
    last_step_error: float  # the standard error of the change between the last two sizes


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
) -> tuple[np.ndarray, Predictions, Predictions] | Failure:
    """A fit on `size` rows, resampled if there is a `draw`: its targets, and two predictions."""
    with quietly():
        X, y, held_out, problem = inputs_of(block, extras, algorithm, problem)
        rows = np.arange(len(y))[sample_rows(y, size, bool(problem.n_classes))]
        if draw is not None:
            rows = np.random.default_rng([problem.seed, draw]).choice(rows, len(rows))
        shown = rows[: _OWN_ROWS if draw is None else 1]
        parts = (take_rows(X, shown), held_out[:_SCORED_ROWS])
        try:
            with checked_once(algorithm, [setting], problem):
                model = estimator_for(algorithm, setting, problem).fit(take_rows(X, rows), y[rows])
                own, other = (predictions_of(model, part, problem.n_classes) for part in parts)
        except Exception as error:
            return Failure(one_line(error))
    return y[shown], own, other


def _refit_call(folds: Folds, entry: Entry, fold: int, size: int, draw: int | None) -> Call:
    setting = entry.setting
    if entry.name in _FORESTS:
        setting = setting | {"n_estimators": min(setting["n_estimators"], _FOREST_TREES)}
    arguments = (setting, folds.problem, size, draw)
    return folds.call(_refit, fold, entry.algorithm, (entry.setting, size, draw), *arguments)


def _last_folds(folds: Folds, rows_wanted: int, fewest: int, most: int) -> list[int]:
    """The last folds, as many as it takes to score enough rows. Early ones in time are small."""
    sizes = np.cumsum([len(scored) for _, scored in folds.split.folds[::-1]])
    count = int(np.searchsorted(sizes, rows_wanted)) + 1
    count = fewest if folds.split.forward else int(np.clip(count, fewest, most))
    return list(range(len(sizes)))[-count:]


def _truth(folds: Folds, chosen: list[int]) -> np.ndarray:
    return np.concatenate([folds.data.y[folds.split.folds[f][1][:_SCORED_ROWS]] for f in chosen])


def _is_slow(entry: Entry) -> bool:
    """Ensembles take long even on a few rows."""
    return "n_estimators" in entry.setting or entry.name == "gradient_boosting"


def _is_dear(problem: Problem) -> bool:
    """With that many columns or classes, any fit takes long, however few its rows."""
    return problem.is_wide or problem.has_many_classes


def _full_size(folds: Folds, entry: Entry, chosen: list[int]) -> int:
    rows = min(len(folds.split.folds[fold][0]) for fold in chosen)
    return min(rows, entry.algorithm.rows_allowed(folds.problem) or rows)


def learning_curve(folds: Folds, entry: Entry) -> Curve:
    most_folds = _FEWEST_CURVE_FOLDS if _is_slow(entry) else 30
    chosen = _last_folds(folds, 600, _FEWEST_CURVE_FOLDS, most_folds)
    metric = entry.tuning.metric
    full = _full_size(folds, entry, chosen)
    y = _truth(folds, chosen)
    # Cross-validation has the last point already, if its fits are like the curve's.
    is_known = not folds.split.forward and (entry.name not in _FORESTS or full > _CURVE_ROWS)
    top = min(full // 2 if is_known else full, _CURVE_ROWS)
    smallest = min(top // 2, max(top // 8, 4 * folds.problem.n_classes, 8))
    count = _DEAR_CURVE_SIZES if _is_dear(folds.problem) else _CURVE_SIZES
    sizes = np.unique(np.geomspace(smallest, top, count).round().astype(int)).tolist()
    calls = [_refit_call(folds, entry, fold, size, None) for size in sizes for fold in chosen]
    results = folds.workers.run(calls, folds.deadline(_GRACE_SECONDS))
    train = {}
    held_out = {}
    for position, size in enumerate(sizes):
        fits = results[position * len(chosen) :][: len(chosen)]
        # A setting may need more rows than the smallest sizes have.
        if not any(isinstance(fit, Failure) for fit in fits):
            train[size] = float(np.mean([metric(own_y, own) for own_y, own, _ in fits]))
            held_out[size] = Predictions.joined([other for _, _, other in fits])
    if is_known and entry.evaluated and entry.tuning.out_of_fold:
        starts = np.cumsum([0, *(len(scored) for _, scored in folds.split.folds)])
        same = np.concatenate([np.arange(starts[f], starts[f + 1])[:_SCORED_ROWS] for f in chosen])
        train[full] = entry.evaluated.train[metric.name]
        held_out[full] = entry.tuning.out_of_fold[same]
    if len(train) < 2:
        reasons = [one.reason for one in results if isinstance(one, Failure)]
        raise RunError(reasons[0] if reasons else "too few rows")
    blocks = np.arange(len(y)) % _BLOCKS
    before, after = (jackknife(metric, y, one, blocks) for one in list(held_out.values())[-2:])
    validation = [metric(y, predicted) for predicted in held_out.values()]
    error = jackknife_error(after - before)
    return Curve(list(train), list(train.values()), validation, len(chosen), error)


def bias_variance(folds: Folds, entry: Entry) -> BiasVariance:
    chosen = _last_folds(folds, 300, 1, 1 if _is_slow(entry) else 20)
    size = min(_full_size(folds, entry, chosen), _BOOTSTRAP_ROWS)
    draws = _DEAR_BOOTSTRAPS if _is_dear(folds.problem) else _BOOTSTRAPS
    parts = []
    for fold in chosen:
        calls = [_refit_call(folds, entry, fold, size, draw) for draw in range(draws)]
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
    return BiasVariance(max(float(bias), 0.0), float(variance), size, draws)
