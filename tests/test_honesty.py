"""The statistical rules."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from support import ROOT, amounts, audited, compare, customers, finish, noise, study_from

from foldwise.scoring import statistics
from foldwise.scoring.metrics import Metric, Predictions, all_scores

pytestmark = pytest.mark.filterwarnings("ignore")
QUICK = ["naive_bayes", "logistic_ovr", "decision_tree", "knn", "svm_rbf"]


def test_test_rows_influence_nothing_that_is_fitted_or_chosen():
    frame = customers(135).assign(message=pd.read_csv(ROOT / "data" / "messages.csv")["message"])
    frame["shop"] = [f"s{n % 50}" for n in range(135)]
    data, split, job = audited(frame, "churn", algorithms=QUICK)
    changed = frame.copy()
    changed.loc[split.test, ["age", "spend"]] = [7000, np.nan]
    changed.loc[split.test, ["plan", "shop", "joined"]] = ["new", "new", "1999-01-01"]
    changed.loc[split.test, "message"] = "zebra quartz words only here"
    other = replace(data, values=audited(changed, "churn")[0].values)
    first, second = (finish(study_from(one, split, job)) for one in (data, other))
    assert "zebra" not in second.study.words.vocabulary_.get_level_values(1)
    assert first.study.words.vocabulary_.equals(second.study.words.vocabulary_)
    assert pickle.dumps(first.study.normalizer.scaler_) == pickle.dumps(
        second.study.normalizer.scaler_
    )
    for a, b in zip(first.ranking.entries, second.ranking.entries, strict=True):
        assert (a.name, a.setting, a.cv, a.evaluated.train) == (
            b.name,
            b.setting,
            b.cv,
            b.evaluated.train,
        )
        assert a.pipeline.predict(frame).tolist() == b.pipeline.predict(frame).tolist()
    assert first.ranking.winner.evaluated.test != second.ranking.winner.evaluated.test


@pytest.mark.parametrize("seed", range(8))
def test_random_labels_score_at_chance(seed):
    outcome = compare(noise(250, seed), algorithms=QUICK, test_size=0.3 * (seed % 2))
    assert not outcome.ranking.beats_baseline
    assert outcome.ranking.winner.cv["accuracy"] < 0.63
    assert any(sentence.startswith("Nothing beats the baseline") for sentence in outcome.verdict)


def test_the_units_of_the_target_change_no_ranking():
    frame, names = amounts(150), ["svm_rbf", "svm_linear", "lasso", "gd_minibatch", "decision_tree"]
    small, large = (compare(frame.assign(y=frame["y"] * k), algorithms=names) for k in (1, 1000))
    for a, b in zip(small.ranking.entries, large.ranking.entries, strict=True):
        assert (a.name, a.setting) == (b.name, b.setting)
        assert b.cv["rmse"] == pytest.approx(1000 * a.cv["rmse"])


def test_leave_one_out_scores_the_pooled_predictions():
    frame = amounts(40)
    winner = compare(
        frame, algorithms=["linear_regression"], folds="loo", test_size=0
    ).ranking.winner
    guess = cross_val_predict(
        LinearRegression(), frame.drop(columns="y"), frame["y"], cv=LeaveOneOut()
    )
    assert winner.cv["rmse"] == pytest.approx(metrics.root_mean_squared_error(frame["y"], guess))


@pytest.mark.parametrize("scaling", ["standard", "minmax", "none"])
def test_coefficients_are_in_the_columns_own_units(scaling):
    frame = amounts().assign(x0=lambda f: 5 + 3 * f["x0"], y=lambda f: 50 * f["y"] + 9)
    exact = LinearRegression().fit(frame.drop(columns="y"), frame["y"])
    names = ["linear_regression", "gd_batch"]
    for entry in compare(frame, algorithms=names, scaling=scaling, test_size=0).ranking.entries[:2]:
        found = [*entry.details["coefficients"].values(), entry.details["intercept"]]
        np.testing.assert_allclose(found, [*exact.coef_, exact.intercept_], rtol=0.01, atol=0.1)


def test_the_race_drops_settings_but_finds_the_winner():
    frame = customers(1500)
    raced, full = (
        compare(frame, "churn", algorithms=QUICK, search=way) for way in ("race", "exhaustive")
    )
    statuses = [
        [t.status for e in one.ranking.entries for t in e.tuning.trials] for one in (raced, full)
    ]
    assert statuses[0].count("dropped") > len(statuses[0]) / 2
    assert "dropped" not in statuses[1]
    assert all(len(entry.tuning.best.scores) == 5 for entry in raced.ranking.entries)
    best = full.ranking.winner
    assert best.cv["f1_macro"] - raced.ranking.winner.cv["f1_macro"] <= best.spread("f1_macro") / 2


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(10, 60))
def test_class_metrics_equal_scikit_learns(seed, classes, rows):
    random = np.random.default_rng(seed)
    y, guess = random.integers(classes, size=(2, rows))
    scores = random.random((rows, classes)).round(1)
    found = all_scores(y, Predictions(guess, scores), classes)
    expected = {
        "accuracy": metrics.accuracy_score(y, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
    }
    for name in ("f1", "precision", "recall"):
        function = getattr(metrics, f"{name}_score")
        expected[f"{name}_macro"] = function(y, guess, average="macro", zero_division=0)
        if classes == 2:
            expected[name] = function(y, guess, zero_division=0)
    if len(present := np.unique(y)) > 1:
        areas = [metrics.roc_auc_score(y == c, scores[:, c]) for c in present[classes == 2 :]]
        expected["roc_auc"] = np.mean(areas)
    assert found == pytest.approx(expected)


@given(st.integers(0, 10_000))
def test_number_metrics_equal_scikit_learns(seed):
    y, guess = np.random.default_rng(seed).normal(size=(2, 20))
    assert all_scores(y, Predictions(guess), 0) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, guess),
            "mse": metrics.mean_squared_error(y, guess),
            "mae": metrics.mean_absolute_error(y, guess),
            "r2": metrics.r2_score(y, guess),
        }
    )


def test_the_corrected_t_test_is_more_cautious_than_the_plain_one():
    differences = np.array([0.01, 0.03, 0.02, 0.035, 0.005])
    plain = stats.ttest_1samp(differences, 0)
    t = plain.statistic * np.sqrt((1 / 5) / (1 / 5 + 1 / 4))
    assert statistics.corrected_t(differences, 1 / 4) == pytest.approx(2 * stats.t.sf(t, 4))
    assert plain.pvalue < 0.05 < statistics.corrected_t(differences, 1 / 4)


def test_intervals_cover_the_truth_also_with_groups():
    random, covered = np.random.default_rng(0), []
    units = np.repeat(np.arange(25), 8)
    for seed in range(60):
        errors = random.normal(size=25)[units]
        low, high = statistics.interval(
            Metric("mae"), errors, Predictions(np.zeros(200)), units, seed
        )
        covered.append(low < np.sqrt(2 / np.pi) < high)
    assert np.mean(covered) >= 0.87


def test_a_perfect_score_on_few_rows_is_not_certain():
    y = np.arange(20) % 2
    low, high = statistics.interval(Metric("accuracy"), y, Predictions(y), np.arange(20), 0)
    assert (round(low, 2), high) == (0.84, 1)


def test_a_few_like_errors_are_not_certain():
    found = statistics.interval(
        Metric("rmse"), np.ones(4), Predictions(np.zeros(4)), np.arange(4), 0
    )
    assert found == pytest.approx((0.599, 2.874), abs=1e-3)


def test_one_ruined_fold_does_not_make_a_tie():
    frame = amounts(300, width=2).assign(y=lambda f: f["y"] + f["x0"] ** 2)
    frame.loc[:2, "x0"] = [15, 40, 300]
    outcome = compare(frame, algorithms=["polynomial", "decision_tree"], test_size=0)
    assert [entry.name for entry in outcome.ranking.entries] == [
        "decision_tree",
        "baseline",
        "polynomial",
    ]
    assert outcome.ranking.tied == {"decision_tree"}
