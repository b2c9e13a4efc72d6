"""The blend, calibration, thresholds and intervals."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import amounts, compare, contenders, entry_of, finish, noise, said, served

from foldwise import tasks
from foldwise.algorithms import lightgbm
from foldwise.champion.describing import describe
from foldwise.errors import InputError
from foldwise.finishing.calibration import calibrate
from foldwise.finishing.learning import Candidate, honest_predictions
from foldwise.finishing.selection import greedy_weights
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric
from foldwise.workers.inline import Inline

pytestmark = pytest.mark.filterwarnings("ignore")
BLENDED = ["logistic_ovr", "decision_tree", "knn", "svm_rbf", "lightgbm", "blend"]


def rare_events(rows, seed=0):
    random = np.random.default_rng(seed)
    frame = amounts(rows, seed).drop(columns="y")
    chance = 1 / (1 + np.exp(2.5 - 1.5 * frame["x0"]))
    return frame.assign(y=np.where(random.random(rows) < chance, "fraud", "ok")), chance


def test_the_blend_wins_where_algorithms_complement_each_other():
    frame = amounts(600, width=6, noise=0.3)
    frame["y"] += frame.iloc[:, 2:6].sum(axis=1) + 4 * (frame["x1"] > 0.5) * (frame["x2"] > 0)
    outcome = compare(frame, algorithms=["linear_regression", "gradient_boosting", "blend"])
    blend, second = outcome.ranking.entries[:2]
    assert set(blend.setting) == {"linear_regression", "gradient_boosting"}
    assert blend.test["rmse"] < second.test["rmse"]
    assert "The blend is made of" in said(outcome.verdict)
    found = blend.model.predict(frame.iloc[outcome.split.test])
    np.testing.assert_allclose(found, blend.evaluated.predicted.values)


def test_an_algorithm_that_is_as_good_by_itself_wins():
    outcome = compare(amounts(), algorithms=["linear_regression", "decision_tree", "blend"])
    assert outcome.ranking.winner.name == "linear_regression"


@pytest.mark.parametrize("trap", ["noise", "repeats", "groups", "copy", "many levels"])
def test_the_blend_scores_at_chance_where_there_is_nothing_to_learn(trap):
    frame = noise(300)
    options = {}
    if trap == "repeats":
        frame = pd.concat([frame.head(200)] * 2, ignore_index=True).assign(id=range(400))
    elif trap == "groups":
        frame = pd.concat([frame.head(150).assign(who=range(150))] * 3, ignore_index=True)
        frame["x0"] += np.random.default_rng(0).normal(0, 0.01, 450)
        options = {"group": "who"}
    elif trap == "copy":
        frame["outcome"] = frame["y"].str.upper()
    elif trap == "many levels":
        frame["shop"] = [f"s{n}" for n in np.random.default_rng(1).integers(150, size=300)]
    outcome = compare(frame, algorithms=BLENDED, **options)
    assert entry_of(outcome, "blend").cv["accuracy"] < 0.6
    assert not outcome.ranking.beats_baseline


def test_a_folds_labels_have_no_part_in_its_own_answers():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    margins = [np.outer(y + random.normal(0, 1, 200), [-1, 1]) for _ in range(3)]
    candidates = [Candidate(Predictions(one.argmax(axis=1), one)) for one in margins]
    folds = np.arange(200) % 5
    first, second = (
        honest_predictions(candidates, labels, folds, Metric("f1_macro")).scores
        for labels in (y, np.where(folds == 2, 1 - y, y))
    )
    assert (first[folds == 2] == second[folds == 2]).all()
    assert not np.allclose(first[folds != 2], second[folds != 2])


@given(st.integers(0, 1000), st.integers(1, 12))
def test_weights_add_up_to_one_over_few_members(seed, count):
    errors = np.random.default_rng(seed).normal(size=(count, 50))
    weights = greedy_weights(errors, lambda answers: (answers**2).mean(axis=1))
    assert weights.sum() == pytest.approx(1) and np.count_nonzero(weights) <= 6
    assert ((weights @ errors) ** 2).mean() <= 1.2 * (errors**2).mean(axis=1).min()


def test_calibrating_margins_is_logistic_regression_on_them():
    random = np.random.default_rng(0)
    margin = random.normal(size=3000)
    y = (random.random(3000) < 1 / (1 + np.exp(1 - 2 * margin))).astype(int)
    scores = np.column_stack([-margin, margin]) / 100
    expected = LogisticRegression(C=1e6).fit(margin[:, None], y).predict_proba(margin[:, None])
    np.testing.assert_allclose(calibrate(Predictions(y, scores), y)(scores), expected, atol=0.01)


@given(st.integers(0, 10_000), st.floats(0.02, 0.5), st.floats(0.02, 0.45), st.floats(0.5, 0.98))
def test_an_estimator_that_only_says_yes_or_no_gets_the_rate_of_each_answer(seed, share, low, high):
    random = np.random.default_rng(seed)
    guess = (random.random(2000) < share).astype(int)
    y = (random.random(2000) < np.where(guess, high, low)).astype(int)
    found = calibrate(Predictions(guess, np.eye(2)[guess]), y)(np.eye(2))[:, 1]
    assert found == pytest.approx([y[guess == 0].mean(), y[guess == 1].mean()], abs=0.06)


@pytest.mark.parametrize("name", ["adaboost", "svm_rbf", "perceptron", "logistic_ovo", "knn"])
def test_every_classifier_in_service_gives_calibrated_probabilities(name):
    def table(rows, seed):
        frame = amounts(rows, seed, width=2, noise=0.6)
        return frame.assign(y=np.digitize(frame["y"], [-2, 0, 2]))

    model = served(table(800, 0), algorithms=[name], folds=3).model
    later = table(2000, 1)
    probabilities = model.predict_proba(later)
    is_right = probabilities.argmax(axis=1) == later["y"]
    # A perceptron differs much from fit to fit, and a calibration can only suit the usual one.
    room = 0.15 if name == "perceptron" else 0.06
    assert probabilities.max(axis=1).mean() == pytest.approx(is_right.mean(), abs=room)
    assert log_loss(later["y"], probabilities) < (0.9 if name == "perceptron" else 0.6)


@pytest.mark.parametrize("name", ["logistic_ovr", "svm_linear"])
def test_the_threshold_follows_the_cost_of_a_miss(name):
    found = served(rare_events(1500)[0], algorithms=[name], positive="Fraud", miss_cost=5)
    later, chance = rare_events(5000, seed=1)

    def cost(alarms):
        is_fraud = later["y"] == "fraud"
        return (5 * (is_fraud & ~alarms) + (alarms & ~is_fraud)).mean()

    assert (found.metric.name, found.threshold) == ("cost", pytest.approx(1 / 6))
    assert cost(found.model.predict(later) == "fraud") < 1.05 * cost(chance > 1 / 6)
    assert found.promise()[0] == pytest.approx(cost(chance > 1 / 6), rel=0.2)


def test_the_threshold_for_f1_is_low_for_a_rare_class():
    found = served(rare_events(1500)[0], algorithms=["logistic_ovr"], positive="fraud", metric="f1")
    assert 0.15 < found.threshold < 0.35
    assert found.fitted_rows == 1500


def test_an_svm_has_a_log_loss_once_it_is_calibrated():
    outcome = compare(
        rare_events(600)[0], algorithms=["svm_linear", "logistic_ovr"], metric="log_loss"
    )
    losses = [entry_of(outcome, name).cv["log_loss"] for name in ("svm_linear", "logistic_ovr")]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (rare_events(200)[0], {"miss_cost": 5}, "Name it with --positive"),
        (rare_events(200)[0], {"positive": "frau"}, 'Did you mean "fraud"'),
        (rare_events(200)[0], {"metric": "cost"}, "needs --miss-cost"),
        (amounts(), {"positive": "1"}, "are for classes"),
        (amounts(), {"metric": "rmsle"}, "negative"),
    ],
)
def test_options_that_do_not_suit_the_target_say_why(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(frame, algorithms=["baseline"], **options)


@pytest.mark.parametrize("options", [{"algorithms": ["ridge", "blend"]}, {"metric": "rmsle"}])
def test_a_skewed_target_is_tried_on_a_log_scale(options):
    def table(rows, seed):
        return amounts(rows, seed).assign(y=lambda f: 1000 * np.exp(f["y"] / 3))

    found = served(table(400, 0), **{"algorithms": ["ridge"]} | options)
    later = table(1000, 1)
    assert max(found.parts, key=lambda part: part.weight).setting["log_target"]
    assert np.median(found.model.predict(later) / later["y"]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_cover_what_was_asked_and_widen_with_the_errors(level):
    def table(rows, seed):
        frame = amounts(rows, seed, noise=0)
        errors = np.random.default_rng(seed + 9).standard_t(5, rows)
        return frame.assign(y=frame["y"] + errors * np.where(frame["x2"] > 0, 2, 0.4))

    model = served(table(4000, 0), algorithms=["linear_regression"]).model
    later = table(10_000, 1)
    answers = model.answers(model.read(later), level)
    is_covered = later["y"].between(answers["prediction_low"], answers["prediction_high"])
    widths = (
        (answers["prediction_high"] - answers["prediction_low"]).groupby(later["x2"] > 0).mean()
    )
    assert is_covered.mean() == pytest.approx(level, abs=0.03)
    assert widths[True] > 2 * widths[False]


def test_a_trend_does_not_defeat_trees_under_time():
    frame = amounts(700).assign(day=range(700), y=lambda f: np.abs(f["y"]) + f.index / 20)
    outcome = compare(frame, time="day", algorithms=["lightgbm", "decision_tree"])
    assert outcome.ranking.beats_baseline and outcome.ranking.winner.setting["trend"]
    assert outcome.ranking.winner.test["rmse"] < entry_of(outcome, "decision_tree").test["rmse"] / 2


def four_hundred(problem):
    return 400


def test_a_sample_is_never_called_all_rows():
    split, (baseline, ridge), job = contenders(amounts(600), algorithms=["ridge"])
    outcome = finish(split, [baseline, replace(ridge, most_rows=four_hundred)], job, Inline())
    card, _ = describe(job, outcome, tasks.finish.fn(outcome))
    assert card.fit_in_words() == "fitted on 400 of the 600 rows"


def test_lightgbm_is_skipped_with_the_remedy_where_it_cannot_load(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    lightgbm._missing.cache_clear()
    grid = {"lightgbm": {"num_leaves": 5}}
    outcome = compare(amounts(), algorithms=["ridge", "lightgbm", "blend"], grid=grid)
    lightgbm._missing.cache_clear()
    skipped = entry_of(outcome, "lightgbm")
    assert skipped.status == "skipped" and "install" in skipped.reason
    assert entry_of(outcome, "blend").status == "ok"


def test_a_far_out_row_carries_no_blend_away_but_a_line_still_extrapolates():
    frame = amounts(600, noise=1).assign(y=lambda f: f["y"] + 2 * np.sign(f["x2"]))
    far = pd.DataFrame({"x0": [100.0], "x1": [0.0], "x2": [1.0]})
    blend = entry_of(compare(frame, algorithms=["ridge", "lightgbm", "svm_poly", "blend"]), "blend")
    assert blend.model.predict(far)[0] < 2 * frame["y"].max()
    line = served(amounts(), algorithms=["linear_regression", "gd_batch", "blend"])
    assert line.model.predict(far)[0] == pytest.approx(300, rel=0.05)
