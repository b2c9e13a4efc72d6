"""Support vector machines."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

from foldwise.algorithms.declaration import Algorithm, Grid, Problem, Setting
from foldwise.algorithms.linear_classifiers import rows_by_classes
from foldwise.predictor.predictions import Predictions, class_scores, in_chunks, predictions_of

_MOST_KERNEL_ROWS = 6000  # a kernel matrix of 288 MB
_MOST_STEPS = 200_000


def _linear(setting: Setting, problem: Problem) -> Any:
    model = LinearSVC()
    if not problem.n_classes:
        model = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive")
    # The dual solver draws from one generator for the whole process, which Dask's threads share.
    dual = "auto" if "loss" in setting else False
    return model.set_params(dual=dual, random_state=problem.seed).set_params(**setting)


def _linear_grid(problem: Problem) -> Grid:
    return {"C": [0.01, 0.1, 1.0, 10.0]}


def _linear_rows(problem: Problem) -> int:
    return rows_by_classes(problem) // 5 + 20_000


def _kernel_machine(kernel: str, setting: Setting, problem: Problem) -> Any:
    model = SVC(break_ties=True, random_state=problem.seed) if problem.n_classes else SVR()
    # Without coef0, a polynomial kernel has terms of one degree only.
    model.set_params(kernel=kernel, coef0=float(kernel == "poly"), max_iter=_MOST_STEPS)
    return model.set_params(**setting)


def _poly_grid(problem: Problem) -> Grid:
    return {"degree": [2, 3], "C": [0.1, 1.0, 10.0]}


def _rbf_grid(problem: Problem) -> Grid:
    gammas = [float(f"{factor / problem.spread:.1g}") for factor in (0.3, 1, 4)]
    return {"gamma": gammas, "C": [0.1, 1.0, 10.0]}


def _kernel_rows(problem: Problem) -> int:
    return int(np.clip(1_000_000 // problem.rows, 2, _MOST_KERNEL_ROWS // 1000)) * 1000


def _gamma(model: Any, X: Any) -> float:
    if model.gamma == "scale":
        variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return float(1 / (X.shape[1] * variance)) if variance else 1.0
    return float(1 / X.shape[1] if model.gamma == "auto" else model.gamma)


def _from_duels(model: Any, similar: np.ndarray, n_classes: int) -> Predictions:
    """scikit-learn's scores: a vote for each duel won, and the margins to break ties.

    Its own loop over every pair of classes takes ten times longer.
    """
    count = len(model.classes_)
    if count == 2:
        return predictions_of(model, similar, n_classes)
    margins = model.set_params(decision_function_shape="ovo").decision_function(similar)
    votes = np.zeros((len(margins), count))
    sums = np.zeros_like(votes)
    # Each class in turn, against all later ones.
    duels = np.split(margins, np.cumsum(np.arange(count - 1, 1, -1)), axis=1)
    for first, own in enumerate(duels):
        votes[:, first] += (own >= 0).sum(axis=1)
        votes[:, first + 1 :] += own < 0
        sums[:, first] += own.sum(axis=1)
        sums[:, first + 1 :] -= own
    return class_scores(votes + sums / (3 * (np.abs(sums) + 1)), model.classes_, n_classes)


def _one_kernel(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """One kernel matrix serves every C."""
    models = [algorithm.build(setting, problem) for setting in path]
    first = models[0]
    X = X.astype("float64")
    shape = {"gamma": _gamma(first, X), "degree": first.degree, "coef0": first.coef0}
    kernel = partial(pairwise_kernels, metric=first.kernel, filter_params=True, **shape)
    gram = kernel(X)
    if not np.isfinite(gram.sum()):
        raise ValueError("the kernel overflows: lower degree or gamma, or scale the features")
    for model in models:
        model.set_params(kernel="precomputed", gamma=1.0).fit(gram, y)
    del gram

    def predict(rows: Any) -> Iterable[Predictions]:
        similar = kernel(rows.astype("float64"), X)
        answer = _from_duels if problem.has_many_classes else predictions_of
        return (answer(model, similar, problem.n_classes) for model in models)

    return in_chunks(predict, held_out, size=500)


SVM_LINEAR = Algorithm(
    "svm_linear",
    "The widest margin, with a straight boundary",
    _linear,
    _linear_grid,
    beyond="straight",
    most_rows=_linear_rows,
    cost=2,
    complexity="C",
)
SVM_POLY, SVM_RBF = (
    Algorithm(
        f"svm_{kernel}",
        f"The widest margin, with a {name} kernel",
        partial(_kernel_machine, kernel),
        grid,
        beyond="curved" if kernel == "poly" else "flat",
        shared=("C",),
        sweep=_one_kernel,
        most_rows=_kernel_rows,
        simpler_is_faster=True,
        most_survivors=(3, 1),
        cost=5,
        complexity="C",
    )
    for kernel, name, grid in [("poly", "polynomial", _poly_grid), ("rbf", "Gaussian", _rbf_grid)]
)
