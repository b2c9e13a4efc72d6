"""LightGBM, which needs the system's OpenMP and so may not load."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from foldwise.algorithms.declaration import (
    LOG_TARGET,
    Algorithm,
    Grid,
    Problem,
    Setting,
    without,
)
from foldwise.algorithms.linear_classifiers import rows_by_classes
from foldwise.errors import one_line
from foldwise.predictor.predictions import Predictions, class_scores, in_chunks
from foldwise.predictor.targets import Detrended, fit_line

_REMEDIES = {
    "darwin": "brew install libomp",
    "win32": "winget install Microsoft.VCRedist.2015+.x64",
    "linux": "apt-get install libgomp1",
}
_STEPS = [25, 50, 100, 150, 200, 300, 400, 600, 1000]
_STEPS_FOR_CLASSES = [10, 25, 50, 75, 100, 150]  # each step grows a tree for every class
_PATIENCE = 100  # steps for which the loss may fail to fall
_PATIENCE_FOR_CLASSES = 20
# LightGBM takes these as further keywords.
_EXTRA_KEYS = ("extra_trees", "linear_tree", "linear_lambda", "max_bin", "path_smooth", "trend")


@cache
def _missing() -> str | None:
    try:
        import_module("lightgbm")
    except ModuleNotFoundError:
        return "LightGBM is not installed. Run: pip install lightgbm"
    except (ImportError, OSError) as error:
        remedy = _REMEDIES.get(sys.platform, _REMEDIES["linux"])
        return f"LightGBM can't load ({one_line(error)[:120]}). Run: {remedy}"
    return None


def _booster(setting: Setting, problem: Problem) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    kind = LGBMClassifier if problem.n_classes else LGBMRegressor
    model = kind(
        min_child_samples=int(np.clip(problem.fold_rows // 100, 3, 20)),
        colsample_bytree=0.6,
        subsample=0.8,
        subsample_freq=1,
        reg_lambda=1.0,
        random_state=problem.seed,
        n_jobs=1,
        # Left to itself, LightGBM times two methods, and results vary with the one that it picks.
        force_col_wise=True,
        deterministic=True,
        verbose=-1,
    )
    if problem.is_wide:
        model.set_params(max_bin=15, colsample_bytree=0.1)
    return model.set_params(**without(setting, "trend"))


def _build(setting: Setting, problem: Problem) -> Any:
    model = _booster(setting, problem)
    return Detrended(model) if setting.get("trend") and not problem.n_classes else model


def _takes_threads(setting: Setting) -> bool:
    """Linear leaves are summed thread by thread, and `Detrended` would keep the number."""
    return not (setting.get("linear_tree") or setting.get("trend"))


def _grid(problem: Problem) -> Grid:
    if problem.has_many_classes:
        return {"num_leaves": [6], "learning_rate": [0.1], "n_estimators": _STEPS_FOR_CLASSES}
    is_multiclass = problem.n_classes > 2
    is_large = problem.is_large
    return {
        **({"trend": [False, True]} if problem.forward and not problem.n_classes else {}),
        "num_leaves": [15, 63] if is_large else [6, 31],
        "learning_rate": [0.1 if is_multiclass or is_large else 0.06],
        "n_estimators": _STEPS_FOR_CLASSES if is_multiclass else _STEPS[: -2 if is_large else None],
    }


def _variants(problem: Problem) -> list[Grid]:
    if problem.n_classes > 2 or problem.is_wide:
        return []
    logged: list[Grid] = [{LOG_TARGET: [True], "num_leaves": [12]}] if problem.is_skewed else []
    if problem.is_large:
        # It gives the blend the variety that slower boosters give it on small tables.
        return [{"num_leaves": [8], "learning_rate": [0.2], "colsample_bytree": [1.0]}, *logged]
    shallow: Grid = {"num_leaves": [6], "learning_rate": [0.1]}
    if problem.n_classes:
        return [{**shallow, "colsample_bytree": [0.4]}]
    return [
        # For fine detail, and for slopes within the leaves.
        {**shallow, "colsample_bytree": [1.0], "min_child_samples": [2]},
        {**shallow, "linear_tree": [True], "linear_lambda": [3.0], "min_child_samples": [15]},
        *logged,
    ]


def _stages(
    algorithm: Algorithm,
    path: Sequence[Setting],
    problem: Problem,
    X: Any,
    y: Any,
    held_out: Any,
    truth: Any = None,
) -> list[Predictions]:
    """The longest fit passes through every shorter one. Given the `truth`, it may stop early."""
    from lightgbm import early_stopping

    steps = [setting["n_estimators"] for setting in path]
    model = _booster(path[steps.index(max(steps))], problem)
    trend = 0
    if path[0].get("trend") and not problem.n_classes:
        line = fit_line(X, y)
        y = y - line.predict(X)
        trend = line.predict(held_out)
    if truth is None:
        model.fit(X, y)
    else:
        known = np.isin(truth, y) if problem.n_classes else slice(None)
        patience = _PATIENCE_FOR_CLASSES if problem.n_classes > 2 else _PATIENCE
        watched = [(held_out[known], (truth - trend)[known])]
        stopping = early_stopping(patience, verbose=False)
        best = model.fit(X, y, eval_set=watched, callbacks=[stopping]).best_iteration_
        steps = [step for step in steps if step <= max(best + patience, steps[0])]

    def predict(rows: Any) -> Iterable[Predictions]:
        for step in steps:
            if problem.n_classes:
                scores = model.predict_proba(rows, num_iteration=step)
                yield class_scores(scores, model.classes_, problem.n_classes)
            else:
                yield Predictions(model.predict(rows, num_iteration=step))

    found = in_chunks(predict, held_out)
    return found if problem.n_classes else [Predictions(one.values + trend) for one in found]


LIGHTGBM = Algorithm(
    "lightgbm",
    "LightGBM's boosted trees, grown leaf by leaf",
    _build,
    _grid,
    view="dense",
    most_rows=rows_by_classes,
    missing=_missing,
    takes_threads=_takes_threads,
    packages=("lightgbm",),
    extra_keys=_EXTRA_KEYS,
    complexity="n_estimators",
    variants=_variants,
    shared=("n_estimators",),
    sweep=_stages,
    pilot=_stages,
    cost=3,
    promising=True,
    needs_all_rows=True,
    has_free_path=True,
    most_survivors=(4, 2),
)
