"""Kernel ridge regression. It has no line on the leaderboard, and serves only the blend."""

from collections.abc import Iterable, Sequence
from typing import Any

from foldwise.algorithms.declaration import LOG_TARGET, Algorithm, Grid, Problem, Setting
from foldwise.predictor.kernel_ridge import WeightedKernelRidge, as_margins
from foldwise.predictor.predictions import Predictions, class_scores

_MOST_ROWS = 3000  # the time grows with their cube
_LARGEST_TABLE = 10_000  # on more rows, a fit on a sample is of no help
_FEW_ROWS = 2000


def _build(setting: Setting, problem: Problem) -> Any:
    return WeightedKernelRidge(bool(problem.n_classes), random_state=problem.seed, **setting)


def _grid(problem: Problem) -> Grid:
    return {"smooth": [False, True], "alpha": [0.005, 0.06, 0.6]}


def _variants(problem: Problem) -> list[Grid]:
    if problem.rows > _LARGEST_TABLE:
        return []
    is_quick = problem.rows <= _FEW_ROWS
    return [{}, {LOG_TARGET: [True]}] if problem.is_skewed and is_quick else [{}]


def _most_rows(problem: Problem) -> int:
    return _MOST_ROWS


def _one_distance_matrix(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """One set of distances serves every kernel, and one kernel every alpha."""
    model = algorithm.build({}, problem).place(X, y)
    distances = (model.distances(X), model.distances(held_out))
    smooth = None
    for setting in path:
        model.set_params(**setting)
        if model.smooth is not smooth:
            smooth = model.smooth
            own, others = map(model.kernel, distances)
        scores = model.solve(own, y).scores(others)
        if problem.n_classes:
            yield class_scores(as_margins(scores), model.classes_, problem.n_classes)
        else:
            yield Predictions(scores[:, 0])


KERNEL_RIDGE = Algorithm(
    "kernel_ridge",
    "A smooth surface through the rows",
    _build,
    _grid,
    view="dense",
    most_rows=_most_rows,
    variants=_variants,
    shared=("smooth", "alpha"),
    sweep=_one_distance_matrix,
    most_survivors=(2, 1),
    cost=4,
)
