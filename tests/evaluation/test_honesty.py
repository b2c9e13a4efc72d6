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
