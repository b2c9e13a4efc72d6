"""One decision tree, and forests of them."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any

from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.algorithms.declaration import Algorithm, Grid, Problem, Setting
from foldwise.predictor.predictions import Predictions, predictions_of

_MOST_LEAVES = 2048


def _tree(setting: Setting, problem: Problem) -> Any:
    kind = DecisionTreeClassifier if problem.n_classes else DecisionTreeRegressor
    return kind(random_state=problem.seed).set_params(**setting)


def _tree_grid(problem: Problem) -> Grid:
    return {"max_depth": [3, 5, 8, 12, None], "min_samples_leaf": [1, 5, 20]}


def _tree_rows(problem: Problem) -> int:
    return 100_000


def _forest(kinds: tuple[Any, Any], setting: Setting, problem: Problem) -> Any:
    # Each leaf stores a number for every class.
    leaves = min(_MOST_LEAVES, max(256, 40_000 // max(problem.n_classes, 1)))
    cap = leaves if problem.rows > leaves else None
    model = kinds[bool(problem.n_classes)](max_leaf_nodes=cap, random_state=problem.seed)
    return model.set_params(**setting)


def _forest_grid(problem: Problem) -> Grid:
    wide = problem.n_words > 1000 or problem.is_wide
    features: list[str | float] = ["sqrt"] if wide else ["sqrt", 0.6]
    return {"n_estimators": [100], "max_features": features, "min_samples_leaf": [1, 4]}


def _forest_rows(problem: Problem) -> int:
    return 50_000


def first_trees(
    algorithm: Algorithm, path: Sequence[Setting], problem: Problem, X: Any, y: Any, held_out: Any
) -> Iterable[Predictions]:
    """A smaller ensemble is the first trees of the largest."""
    largest = algorithm.build(max(path, key=lambda one: one["n_estimators"]), problem).fit(X, y)
    for setting in path:
        model = copy(largest)
        size = setting["n_estimators"]
        model.n_estimators = size
        model.estimators_ = largest.estimators_[:size]
        if hasattr(model, "estimator_weights_"):
            model.estimator_weights_ = largest.estimator_weights_[:size]
        yield predictions_of(model, held_out, problem.n_classes)


DECISION_TREE = Algorithm(
    "decision_tree",
    "Yes-or-no questions about one column at a time",
    _tree,
    _tree_grid,
    most_rows=_tree_rows,
    cost=2,
    complexity="max_depth",
)
RANDOM_FOREST, EXTRA_TREES = (
    Algorithm(
        name,
        summary,
        partial(_forest, kinds),
        _forest_grid,
        shared=("n_estimators",),
        sweep=first_trees,
        most_rows=_forest_rows,
        has_free_path=True,
        simpler_is_faster=True,
        most_survivors=(2, 1),
        cost=4,
        complexity="min_samples_leaf",
    )
    for name, summary, kinds in [
        (
            "random_forest",
            "Many trees on resampled rows",
            (RandomForestRegressor, RandomForestClassifier),
        ),
        ("extra_trees", "Many trees with random cuts", (ExtraTreesRegressor, ExtraTreesClassifier)),
    ]
)
