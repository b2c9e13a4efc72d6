"""The statistical rules."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import ROOT, amounts, audited, compare, contenders, customers, finish, noise, said

pytestmark = pytest.mark.filterwarnings("ignore")


QUICK = ["naive_bayes", "logistic_ovr", "decision_tree", "knn", "svm_rbf"]


def test_test_rows_influence_nothing_that_is_fitted_or_chosen():
    frame = customers(135).assign(message=pd.read_csv(ROOT / "data" / "messages.csv")["message"])
    frame["shop"] = [f"s{n % 50}" for n in range(135)]
    split, algorithms, job = contenders(frame, "churn", algorithms=QUICK)
    changed = frame.copy()
    changed.loc[split.test, ["age", "spend"]] = [7000, np.nan]
    changed.loc[split.test, ["plan", "shop", "joined"]] = ["new", "new", "1999-01-01"]
    changed.loc[split.test, "message"] = "zebra quartz words only here"
    other = replace(split.data, values=audited(changed, "churn").data.values)
    first, second = (
        finish(replace(split, data=one), algorithms, job) for one in (split.data, other)
    )
    assert "zebra" not in second.folds.words.vocabulary_.get_level_values(1)
    assert first.folds.words.vocabulary_.equals(second.folds.words.vocabulary_)
    assert pickle.dumps(first.folds.normalizer.scaler_) == pickle.dumps(
        second.folds.normalizer.scaler_
    )
    for a, b in zip(first.ranking.entries, second.ranking.entries, strict=True):
        assert (a.name, a.setting, a.cv, a.evaluated.train) == (
            b.name,
            b.setting,
            b.cv,
            b.evaluated.train,
        )
        assert a.model.predict(frame).tolist() == b.model.predict(frame).tolist()
    assert first.ranking.winner.evaluated.test != second.ranking.winner.evaluated.test


@pytest.mark.parametrize("seed", range(8))
def test_random_labels_score_at_chance(seed):
    outcome = compare(noise(250, seed), algorithms=QUICK, test_size=0.3 * (seed % 2))
    assert not outcome.ranking.beats_baseline
    assert outcome.ranking.winner.cv["accuracy"] < 0.63
    assert "Nothing beats the baseline" in said(outcome.verdict)


def test_the_units_of_the_target_change_no_ranking():
    frame, names = amounts(150), ["svm_rbf", "svm_linear", "lasso", "gd_minibatch", "decision_tree"]
    small, large = (compare(frame.assign(y=frame["y"] * k), algorithms=names) for k in (1, 1000))
    for a, b in zip(small.ranking.entries, large.ranking.entries, strict=True):
        assert (a.name, a.setting) == (b.name, b.setting)
        assert b.cv["rmse"] == pytest.approx(1000 * a.cv["rmse"])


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


def test_real_signal_is_seldom_missed_and_noise_seldom_claimed():
    names = ["linear_regression", "ridge", "knn"]
    tables = [amounts(60, seed, noise=10**0.5) for seed in range(20)]  # R² is 0.5

    def claims(frames):
        outcomes = (compare(frame, algorithms=names, grid={"knn": {"p": 2}}) for frame in frames)
        return sum(outcome.ranking.beats_baseline for outcome in outcomes)

    assert claims(tables) >= 18
    assert claims(table.assign(y=np.roll(table["y"], 1)) for table in tables) <= 2


@pytest.mark.parametrize("seed", range(4))
def test_ties_are_the_top_of_the_leaderboard_and_close(seed):
    frame = amounts(120, seed, noise=1).assign(x2=lambda f: np.exp(3 * f["x2"]))
    names = ["linear_regression", "polynomial", "ridge", "knn", "decision_tree", "svm_rbf"]
    ranking = compare(frame, algorithms=names).ranking
    tied = ranking.entries[: len(ranking.tied)]
    assert {entry.name for entry in tied} == ranking.tied
    assert tied[-1].cv["rmse"] <= 1.25 * ranking.winner.cv["rmse"]
