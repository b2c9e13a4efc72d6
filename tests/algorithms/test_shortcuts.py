"""Every shortcut against the slow, plain scikit-learn way."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import amounts, contenders, entry_of, finish

from foldwise.algorithms import ALGORITHMS, HELPERS
from foldwise.algorithms.declaration import Problem, fit_each, last_step
from foldwise.evaluation.entries import train
from foldwise.evaluation.objective import metric_of
from foldwise.search.fitting import estimator_for
from foldwise.search.preprocessing import normalize
from foldwise.search.race import enter
from foldwise.search.tuning import tune
from foldwise.workers.inline import Inline
from foldwise.workers.pool import worker_pool

pytestmark = pytest.mark.filterwarnings("ignore")


SMALL = {
    "random_forest": {"n_estimators": [3, 10]},
    "extra_trees": {"n_estimators": [3, 10]},
    "lightgbm": {"n_estimators": [3, 12]},
    "adaboost": {"n_estimators": [2, 4, 12]},
    "gradient_boosting": {"max_iter": [3, 12]},
}


CASES = [(name, task) for name, one in ALGORITHMS.items() for task in one.tasks if name != "blend"]


def table(task, coarse=False):
    frame = amounts(120, noise=1).round(0 if coarse else 6)
    classes = np.digitize(frame["y"], [-1.2, 1.2])
    return frame.assign(y=classes) if task == "classification" else frame


def only(name):
    return {"algorithms": [name], "grid": {name: SMALL[name]} if name in SMALL else {}}


def check_against_grid_search(frame, name, task, **grid):
    split, (*first, algorithm), job = contenders(
        frame,
        search="exhaustive",
        task=task,
        folds=3,
        **only(name if name in ALGORITHMS else "knn"),
    )
    algorithm = HELPERS.get(name, algorithm)
    outcome = finish(split, [*first, replace(algorithm, asked=algorithm.asked | grid)], job)
    entry = entry_of(outcome, name)
    data = outcome.data
    trials = entry.tuning.trials
    models = [estimator_for(entry.algorithm, t.setting, outcome.folds.problem) for t in trials]
    pipeline = make_pipeline(StandardScaler(), models[0])
    scoring = "f1_macro" if data.labels else "neg_root_mean_squared_error"
    grid = {pipeline.steps[-1][0]: models}
    slow = GridSearchCV(pipeline, grid, scoring=scoring, cv=outcome.split.folds, refit=False)
    expected = slow.fit(data.values, data.y).cv_results_["mean_test_score"]
    found = [outcome.metric.sign * trial.cv[outcome.metric.name] for trial in trials]
    # A kernel SVM stops within 1e-3 of its optimum, wherever rounding led it.
    np.testing.assert_allclose(found, expected, rtol=1e-3 if "svm" in name else 1e-7)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_the_search_equals_grid_search(name, task):
    check_against_grid_search(table(task), name, task)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_one_neighbour_search_is_exact_when_distances_tie(task):
    check_against_grid_search(table(task, coarse=True), "knn", task)


@pytest.mark.parametrize(
    ("name", "task", "grid"),
    [
        ("kernel_ridge", "classification", {}),
        ("kernel_ridge", "regression", {}),
        ("ridge", "regression", {"log_target": [False, True]}),
        ("knn", "regression", {"log_target": [True], "p": [2]}),
        ("lightgbm", "regression", {"trend": [True], "log_target": [False, True]}),
    ],
)
def test_the_blends_variants_equal_grid_search(name, task, grid):
    frame = table(task)
    check_against_grid_search(frame.assign(y=frame["y"].abs()), name, task, **grid)


@pytest.mark.parametrize("seen", [2, 3, 60])
def test_a_kernel_machine_scores_many_classes_as_scikit_learn_does(seen):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(180, 4)), np.arange(180) % seen + 1
    problem = Problem(labels=tuple(range(62)))
    algorithm = ALGORITHMS["svm_rbf"]
    (quick,) = algorithm.sweep(algorithm, [{"C": 10.0}], problem, X, y, X + 0.1)
    (slow,) = fit_each(algorithm, [{"C": 10.0}], problem, X, y, X + 0.1)
    np.testing.assert_allclose(quick.scores, slow.scores, atol=1e-3)
    assert quick.values.tolist() == slow.values.tolist()


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_large_tables_booster_is_the_same_on_any_number_of_threads(task):
    frame = amounts(70_000)
    frame = frame.assign(y=frame["y"] > 0) if task == "classification" else frame
    split, (_, algorithm), _ = contenders(frame, **only("lightgbm"))
    with worker_pool(2) as workers:
        folds = normalize(split, "standard", workers)
        tuning = tune(folds, enter(folds, algorithm, metric_of(split.data, None), "race"))
        entries = [train(one, tuning) for one in (folds, normalize(split, "standard", Inline()))]
    threaded, plain = (entry.model.predictions(split.data.values) for entry in entries)
    np.testing.assert_array_equal(threaded.values, plain.values)
    np.testing.assert_array_equal(threaded.scores, plain.scores)
    assert last_step(entries[0].fitted.estimator).n_jobs == 1
