"""Nearest neighbours, alone and after PCA."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from foldwise.algorithms.declaration import Algorithm, Grid, Problem, Setting, last_step, without
from foldwise.predictor.pca import GradientAscentPCA
from foldwise.predictor.predictions import Predictions, class_scores, in_chunks


def _knn(setting: Setting, problem: Problem) -> Any:
    return (KNeighborsClassifier if problem.n_classes else KNeighborsRegressor)(**setting)


def _pca_knn(setting: Setting, problem: Problem) -> Any:
    solver = setting.get("solver", "svd")
    size = setting.get("n_components", 0.95)
    if solver not in ("svd", "gradient_ascent"):
        raise ValueError(f'solver must be "svd" or "gradient_ascent", not {solver!r}')
    pca = PCA(size, svd_solver="full") if solver == "svd" else GradientAscentPCA(size, problem.seed)
    return make_pipeline(pca, _knn(without(setting, "solver", "n_components"), problem))


def _votes_grid(problem: Problem) -> Grid:
    sizes = [k for k in (1, 3, 5, 9, 15, 25) if k <= max(1, problem.fold_rows // 2)]
    return {"n_neighbors": sizes, "weights": ["uniform", "distance"]}


def _knn_grid(problem: Problem) -> Grid:
    # Only Euclidean distances come from a matrix product, which large tables need.
    return {**_votes_grid(problem), "p": [1, 2] if problem.rows <= 25_000 else [2]}


def _pca_grid(problem: Problem) -> Grid:
    return {"n_components": [0.8, 0.95], "solver": ["svd"], **_votes_grid(problem)}


def _most_rows(problem: Problem) -> int:
    """Every training row is predicted once, against every row that is kept."""
    return int(np.clip(2_000_000 // problem.rows, 4, 30)) * 1000


def _vote(gaps: np.ndarray, answers: np.ndarray, weights: str, n_classes: int) -> np.ndarray:
    share = np.ones_like(gaps)
    if weights == "distance":
        share = np.where((gaps == 0).any(axis=1, keepdims=True), gaps == 0, 1 / gaps)
    if not n_classes:
        return np.asarray((share * answers).sum(axis=1) / share.sum(axis=1))
    votes = np.zeros((len(gaps), n_classes))
    for column in range(gaps.shape[1]):
        votes[np.arange(len(gaps)), answers[:, column]] += share[:, column]
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))


def _one_search(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """The largest k's neighbours hold every smaller k's."""
    model = algorithm.build(path[0], problem)
    if hasattr(model, "steps"):
        X = model[0].fit_transform(X)
        held_out = model[0].transform(held_out)
    sizes = {setting["n_neighbors"] for setting in path}
    if max(sizes) > len(y):
        raise ValueError(f"n_neighbors is {max(sizes)}, but a fold has only {len(y)} rows")
    reach = min(max(sizes) + 3, len(y))
    index = clone(last_step(model)).set_params(n_neighbors=max(sizes)).fit(X, y)

    def predict(rows: Any) -> Iterable[Predictions]:
        gaps, near = index.kneighbors(rows, reach)
        answers = {}
        for k in sizes:
            answers[k] = y[near[:, :k]]
            # Where equally far rows disagree, only a search for this k shows which it takes.
            level = gaps == gaps[:, k - 1 : k]
            differs = (level & (y[near] != answers[k][:, -1:])).any(axis=1) | level[:, -1]
            doubtful = differs & level[:, min(k, reach - 1)]
            if doubtful.any():
                answers[k][doubtful] = y[index.kneighbors(rows[doubtful], k)[1]]
        for setting in path:
            k = setting["n_neighbors"]
            found = _vote(gaps[:, :k], answers[k], setting["weights"], problem.n_classes)
            every = np.arange(problem.n_classes)
            yield class_scores(found, every, len(every)) if len(every) else Predictions(found)

    return in_chunks(predict, held_out)


KNN, PCA_KNN = (
    Algorithm(
        name,
        summary,
        build,
        grid,
        view="dense",
        extra_keys=extra_keys,
        shared=("n_neighbors", "weights"),
        sweep=_one_search,
        most_rows=_most_rows,
        scales_target=False,
        cost=4,
        complexity="n_neighbors",
    )
    for name, summary, build, grid, extra_keys in [
        ("knn", "The nearest rows vote", _knn, _knn_grid, ()),
        ("pca_knn", "PCA, then the nearest rows", _pca_knn, _pca_grid, ("n_components", "solver")),
    ]
)
