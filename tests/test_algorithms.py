"""Every shortcut against the slow, plain scikit-learn way."""

import math
import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import ROOT, amounts, compare, customers, finish, study_of

from foldwise.algorithms import ALGORITHMS
from foldwise.estimators.bayes import MixedNaiveBayes
from foldwise.estimators.descent import GradientDescentRegressor
from foldwise.estimators.pca import GradientAscentPCA
from foldwise.estimators.words import tokens
from foldwise.search.fitting import estimator_for
from foldwise.search.tuning import tune

pytestmark = pytest.mark.filterwarnings("ignore")
MESSAGES = pd.read_csv(ROOT / "data" / "messages.csv")
SMALL = {
    "random_forest": {"n_estimators": [3, 10]},
    "extra_trees": {"n_estimators": [3, 10]},
    "adaboost": {"n_estimators": [2, 4, 12]},
    "gradient_boosting": {"max_iter": [3, 12]},
}
CASES = [(name, task) for name, algorithm in ALGORITHMS.items() for task in algorithm.tasks]


def table(task, coarse=False):
    frame = amounts(120, noise=1).round(0 if coarse else 6)
    classes = np.digitize(frame["y"], [-1.2, 1.2])
    return frame.assign(y=classes) if task == "classification" else frame


def only(name):
    return {"algorithms": [name], "grid": {name: SMALL[name]} if name in SMALL else {}}


def check_against_grid_search(frame, name, task):
    study = study_of(frame, search="exhaustive", task=task, folds=3, **only(name))
    algorithm, data = study.algorithms[-1], study.data
    trials = tune(study, algorithm).trials
    models = [estimator_for(algorithm, trial.setting, study.problem) for trial in trials]
    pipeline = make_pipeline(StandardScaler(), models[0])
    scoring = "f1_macro" if data.labels else "neg_root_mean_squared_error"
    grid = {pipeline.steps[-1][0]: models}
    slow = GridSearchCV(pipeline, grid, scoring=scoring, cv=study.split.folds, refit=False)
    expected = slow.fit(data.values, data.y).cv_results_["mean_test_score"]
    found = [study.metric.sign * trial.cv[study.metric.name] for trial in trials]
    # A kernel SVM stops within 1e-3 of its optimum, wherever rounding led it.
    np.testing.assert_allclose(found, expected, rtol=1e-3 if "svm" in name else 1e-7)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_the_search_equals_grid_search(name, task):
    check_against_grid_search(table(task), name, task)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_one_neighbour_search_is_exact_when_distances_tie(task):
    check_against_grid_search(table(task, coarse=True), "knn", task)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_model_predicts_from_raw_cells_as_it_was_scored(task):
    frame = customers(135).assign(message=MESSAGES["message"])
    target = "churn" if task == "classification" else "age"
    outcome = compare(frame, target, grid=SMALL, folds=2)
    data, test = outcome.study.data, outcome.study.split.test
    skipped = {entry.name for entry in outcome.ranking.entries if entry.status != "ok"}
    assert skipped == {"logistic_ovo" if data.labels else "polynomial"}
    for entry in outcome.ranking.entries[:-1]:
        found = pickle.loads(pickle.dumps(entry.pipeline)).predict(frame.iloc[test].astype("str"))
        scored = entry.evaluated.predicted.values
        if data.labels:
            assert found.tolist() == [data.labels[code] for code in scored], entry.name
        else:
            np.testing.assert_allclose(found, scored, rtol=1e-6, err_msg=entry.name)


@pytest.mark.parametrize(
    "estimator",
    [
        *(
            GradientDescentRegressor(way, max_iter=60)
            for way in ("batch", "minibatch", "stochastic")
        ),
        GradientAscentPCA(),
        MixedNaiveBayes(),
    ],
    ids=repr,
)
def test_our_estimators_follow_scikit_learn(estimator):
    assert {result["status"] for result in check_estimator(estimator)} <= {"passed", "skipped"}


def test_gradient_ascent_finds_the_components_of_the_svd():
    X = load_digits().data
    ours, theirs = GradientAscentPCA(10, 0).fit(X), PCA(10, svd_solver="full").fit(X)
    np.testing.assert_allclose(
        np.abs(ours.components_ @ theirs.components_.T), np.eye(10), atol=1e-4
    )


@pytest.mark.parametrize("method", ["batch", "minibatch", "stochastic"])
@pytest.mark.parametrize("seed", range(3))
def test_descents_reach_least_squares(method, seed):
    frame = amounts(100, seed, noise=3)
    X, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy()
    exact = np.linalg.lstsq(np.c_[X, np.ones(100)], y)[0][:-1]
    found = GradientDescentRegressor(method, random_state=seed).fit(X, y).coef_
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact)


def test_divergence_is_a_failure_that_spares_the_rest():
    outcome = compare(
        amounts(), algorithms=["gd_batch", "ridge"], grid={"gd_batch": {"eta0": [50]}}
    )
    failed = outcome.ranking.entries[-1]
    assert (failed.name, failed.status, failed.cv) == ("gd_batch", "failed", {})
    assert "diverged" in failed.reason


def test_a_bad_setting_spares_its_path():
    outcome = compare(amounts(), algorithms=["knn"], grid={"knn": {"n_neighbors": [3, 5000, -1]}})
    assert outcome.ranking.winner.setting["n_neighbors"] == 3
    assert "settings of knn failed" in outcome.notes[-1]


def test_tokens_keep_the_signs_of_spam():
    assert tokens("WIN now! 好吃") == ["win", "<CAPITALS>", "now", "!", "好", "吃", "好吃"]


def test_naive_bayes_is_bayes_rule_on_a_bag_of_words():
    grid = {"naive_bayes": {"alpha": [1.0]}}
    outcome = compare(MESSAGES, "label", algorithms=["naive_bayes"], grid=grid)
    train, test = (
        MESSAGES.iloc[rows] for rows in (outcome.study.split.train, outcome.study.split.test)
    )
    bags = {
        label: Counter(word for text in texts for word in tokens(text))
        for label, texts in train.groupby("label")["message"]
    }
    vocabulary = set(bags["ham"] + bags["spam"])

    def joint(label, text):
        size = bags[label].total() + len(vocabulary)
        likelihoods = [
            (bags[label][word] + 1) / size for word in tokens(text) if word in vocabulary
        ]
        return (train["label"] == label).mean() * math.prod(likelihoods)

    expected = [
        joint("spam", text) / (joint("spam", text) + joint("ham", text)) for text in test["message"]
    ]
    np.testing.assert_allclose(outcome.ranking.winner.pipeline.predict_proba(test)[:, 1], expected)


def test_the_simplest_of_equal_settings_wins():
    frame = amounts().assign(y=lambda f: f["x0"] > 0, x0=lambda f: f["x0"] + np.sign(f["x0"]))
    grid = {"decision_tree": {"max_depth": [None, 9, 2], "min_samples_leaf": [1, 7]}}
    winner = compare(frame, algorithms=["decision_tree"], grid=grid).ranking.winner
    assert winner.setting == {"max_depth": 2, "min_samples_leaf": 7}


def test_a_large_table_is_sampled_and_says_so():
    study = study_of(amounts(600), algorithms=["svm_rbf"])
    capped = replace(study, problem=replace(study.problem, most_rows=100))
    assert finish(capped).ranking.winner.reason == "trained on a sample of 100 rows"
