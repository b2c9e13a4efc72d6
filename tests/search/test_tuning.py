import operator
from dataclasses import replace

import numpy as np
import pytest
from nights import Nights
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import (
    amounts,
    audited,
    compare,
    contenders,
    customers,
    entry_of,
    finish,
    noise,
    served,
)

from foldwise.scoring.metrics import metric_for
from foldwise.search import race, scouting
from foldwise.search.standings import Standing

pytestmark = pytest.mark.filterwarnings("ignore")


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
    assert "settings of knn failed" in outcome.notes[-1].text


def test_the_simplest_of_equal_settings_wins():
    frame = amounts().assign(y=lambda f: f["x0"] > 0, x0=lambda f: f["x0"] + np.sign(f["x0"]))
    grid = {"decision_tree": {"max_depth": [None, 9, 2], "min_samples_leaf": [1, 7]}}
    winner = compare(frame, algorithms=["decision_tree"], grid=grid).ranking.winner
    assert winner.setting == {"max_depth": 2, "min_samples_leaf": 7}


def test_a_large_table_is_sampled_and_says_so():
    split, (baseline, svm), job = contenders(amounts(600), algorithms=["svm_rbf"])
    capped = replace(svm, most_rows=operator.attrgetter("fold_rows"))
    winner = finish(split, [baseline, capped], job).ranking.winner
    assert winner.reason == "trained on a sample of 384 rows"


QUICK = ["naive_bayes", "logistic_ovr", "decision_tree", "knn", "svm_rbf"]


def test_leave_one_out_scores_the_pooled_predictions():
    frame = amounts(40)
    winner = compare(
        frame, algorithms=["linear_regression"], folds="loo", test_size=0
    ).ranking.winner
    guess = cross_val_predict(
        LinearRegression(), frame.drop(columns="y"), frame["y"], cv=LeaveOneOut()
    )
    assert winner.cv["rmse"] == pytest.approx(metrics.root_mean_squared_error(frame["y"], guess))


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


@pytest.mark.parametrize("most_kept", [10**9, 0], ids=["kept", "run again"])
def test_the_best_settings_out_of_fold_predictions_are_kept(monkeypatch, most_kept):
    monkeypatch.setattr(race, "_MOST_KEPT_SCORES", most_kept)
    frame = amounts(noise=2).assign(y=lambda f: f["y"] > 0)
    outcome = compare(frame, algorithms=["logistic_ovr"], test_size=0)
    tuning = entry_of(outcome, "logistic_ovr").tuning
    plain = make_pipeline(StandardScaler(), LogisticRegression(**tuning.setting))
    data = outcome.data
    expected = cross_val_predict(
        plain, data.values, data.y, cv=outcome.split.folds, method="predict_proba"
    )
    np.testing.assert_allclose(tuning.out_of_fold.scores, expected[outcome.split.validated])


def test_text_that_is_filled_only_in_later_rows():
    notes = [f"late {['payment', 'parcel'][n % 2]} in case {n}" for n in range(100)]
    frame = amounts().assign(day=range(300), note=[None] * 200 + notes)
    outcome = compare(frame, time="day", algorithms=["ridge", "knn"])
    assert outcome.data.texts == ("note",)
    assert {entry.status for entry in outcome.ranking.entries} == {"ok"}


def test_a_dear_algorithm_that_is_far_behind_stays_on_a_sample_unless_the_search_is_exhaustive():
    options = {
        "algorithms": ["linear_regression", "adaboost"],
        "grid": {"adaboost": {"n_estimators": [3, 6]}},
    }
    raced, full = (
        entry_of(compare(amounts(4000), search=way, **options), "adaboost")
        for way in ("race", "exhaustive")
    )
    assert (raced.reason, full.reason) == ("trained on a sample of 500 rows", None)
    assert len(raced.tuning.best.scores) == 5 and raced.test["rmse"] < 1.5


def test_a_note_names_the_algorithms_that_stayed_on_a_sample():
    grid = {"adaboost": {"n_estimators": 3}}
    outcome = compare(amounts(4000), algorithms=["linear_regression", "adaboost"], grid=grid)
    (note,) = [note.text for note in outcome.notes if note.code == "left_on_a_sample"]
    assert "only on that: adaboost." in note and "--search exhaustive" in note


@pytest.mark.parametrize(
    ("score", "area", "is_far"), [(0.62, 0.80, False), (0.62, 0.70, True), (0.50, 0.80, True)]
)
def test_a_scout_that_orders_the_rows_as_well_as_the_leader_gets_more_room(score, area, is_far):
    problem = compare(noise(60), algorithms=["baseline"]).folds.problem
    leader = Standing(0.71, np.full(16, 0.71), area=0.75)
    scout = Standing(score, np.full(16, score), area)
    assert scouting._is_far_behind(scout, leader, metric_for(None, 2), problem) == is_far


def test_on_bank_marketing_a_lucky_threshold_leaves_no_booster_on_a_sample(real_data):
    outcome = compare(real_data / "bank.csv", algorithms=["naive_bayes", "gradient_boosting"])
    booster = entry_of(outcome, "gradient_boosting")
    assert booster.reason is None and booster.cv["f1_macro"] > 0.68


@pytest.mark.parametrize("name", ["lightgbm", "gradient_boosting"])
def test_a_booster_stops_where_its_loss_stops_falling_and_scores_as_in_full(name):
    frame = amounts(400, noise=8)
    raced, full = (
        entry_of(compare(frame, algorithms=[name], search=way), name)
        for way in ("race", "exhaustive")
    )
    assert "stopped falling" in raced.tuning.trials[-1].reason
    (same,) = [trial for trial in full.tuning.trials if trial.setting == raced.setting]
    assert same.cv == pytest.approx(raced.cv)


def test_on_a_large_table_a_slow_algorithm_gets_all_rows_only_by_beating_lightgbm(monkeypatch):
    monkeypatch.setattr("foldwise.algorithms.declaration._LARGE_TABLE", 2000)
    grid = {"lightgbm": {"n_estimators": 50}, "gradient_boosting": {"max_iter": 25}}
    outcome = compare(amounts(3500, noise=3), algorithms=list(grid), grid=grid)
    assert entry_of(outcome, "lightgbm").reason is None
    assert entry_of(outcome, "gradient_boosting").reason == "trained on a sample of 500 rows"


def test_where_folds_fit_on_a_sample_only_test_rows_speak_for_the_model(monkeypatch, tmp_path):
    for name, rows in (("MOST_VALIDATED", 500), ("MOST_FITTED", 200), ("AMPLE_TEST", 100)):
        monkeypatch.setattr(f"foldwise.splitting.split._{name}", rows)
    model = served(amounts(1000), algorithms=["ridge"])
    assert (model.fitted_rows, len(model.honest.y)) == (1000, 200)
    job = Nights(tmp_path, {"target": "y", "algorithms": ["linear_regression"]})
    job.retrain(amounts(1000))
    by_recipe = job.retrain(amounts(1000), use=["x2"])
    assert by_recipe.champion_score == pytest.approx(by_recipe.challenger_score)
    assert job.retrain(amounts(1000, seed=1), use=["x2"]).rows == 200
    split = audited(amounts(1000))
    assert {len(fitted) for fitted, _ in split.folds} == {200} and len(split.train) == 800
    assert not audited(amounts(1000), test_size=0).has_small_folds
