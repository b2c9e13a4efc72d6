"""Trees that each mend the errors of those before."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from foldwise.algorithms.declaration import Algorithm, Grid, Problem, Setting, without
from foldwise.algorithms.linear_classifiers import rows_by_classes
from foldwise.algorithms.trees import first_trees
from foldwise.predictor.predictions import Predictions, class_scores, in_chunks

_PATIENCE = 40  # steps for which the loss may fail to fall
_PATIENCE_FOR_CLASSES = 15


def _adaboost(setting: Setting, problem: Problem) -> Any:
    tree = {"max_depth": setting.get("max_depth", 2)}
    if problem.is_wide:
        tree["max_features"] = "sqrt"
    if problem.n_classes:
        model = AdaBoostClassifier(DecisionTreeClassifier(**tree))
    else:
        model = AdaBoostRegressor(DecisionTreeRegressor(**tree))
    return model.set_params(random_state=problem.seed).set_params(**without(setting, "max_depth"))


def _adaboost_grid(problem: Problem) -> Grid:
    return {
        "max_depth": [1, 3] if problem.n_classes == 2 else [3, 6],
        "n_estimators": [10, 25, 50, 100],
    }


def _adaboost_rows(problem: Problem) -> int:
    return 20_000


def _booster(setting: Setting, problem: Problem) -> Any:
    kind = HistGradientBoostingClassifier if problem.n_classes else HistGradientBoostingRegressor
    # Folds choose the number of trees; early stopping would split rows without regard to groups.
    model = kind(early_stopping=False, l2_regularization=1.0, random_state=problem.seed)
    model.set_params(min_samples_leaf=min(20, max(1, problem.fold_rows // 30)))
    if problem.is_wide:
        model.set_params(max_bins=15, max_features=0.1)
    return model.set_params(**setting)


def _booster_grid(problem: Problem) -> Grid:
    if problem.has_many_classes:
        return {"max_leaf_nodes": [4], "learning_rate": [0.1], "max_iter": [10]}
    # With more than two classes, every step grows a tree for each class.
    steps = [10, 25, 50, 100] if problem.n_classes > 2 else [25, 50, 100, 200, 300]
    return {"max_leaf_nodes": [7, 31], "learning_rate": [0.1], "max_iter": steps}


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
    steps = [setting["max_iter"] for setting in path]
    model = algorithm.build(path[steps.index(max(steps))], problem)
    if truth is None or model.early_stopping or (problem.n_classes and not np.isin(truth, y).all()):
        model.fit(X, y)
    else:
        patience = _PATIENCE_FOR_CLASSES if problem.n_classes > 2 else _PATIENCE
        model.set_params(early_stopping=True, n_iter_no_change=patience)
        model.fit(X, y, X_val=held_out, y_val=truth)
        steps = [step for step in steps if step <= model.n_iter_] or steps[:1]
    staged = model.staged_predict_proba if problem.n_classes else model.staged_predict

    def predict(rows: Any) -> Iterable[Predictions]:
        found = {
            step: stage.copy()
            for step, stage in enumerate(staged(rows), 1)
            if step in steps or step == model.n_iter_
        }
        for stage in (found[min(step, model.n_iter_)] for step in steps):
            classes = problem.n_classes
            yield class_scores(stage, model.classes_, classes) if classes else Predictions(stage)

    return in_chunks(predict, held_out)


ADABOOST = Algorithm(
    "adaboost",
    "Small trees, each weighting the rows that the last got wrong",
    _adaboost,
    _adaboost_grid,
    extra_keys=("max_depth",),
    shared=("n_estimators",),
    sweep=first_trees,
    most_rows=_adaboost_rows,
    has_free_path=True,
    simpler_is_faster=True,
    most_survivors=(2, 1),
    cost=4,
    complexity="n_estimators",
)
GRADIENT_BOOSTING = Algorithm(
    "gradient_boosting",
    "Histogram trees, each fitted to what is left of the error",
    _booster,
    _booster_grid,
    view="dense",
    shared=("max_iter",),
    sweep=_stages,
    pilot=_stages,
    most_rows=rows_by_classes,
    has_free_path=True,
    simpler_is_faster=True,
    most_survivors=(2, 1),
    cost=3,
    promising=True,
    complexity="max_iter",
)
