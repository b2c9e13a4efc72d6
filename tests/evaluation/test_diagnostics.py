import numpy as np
import pandas as pd
import pytest
from support import ROOT, amounts, compare, customers, entry_of

from foldwise.evaluation import diagnostics
from foldwise.evaluation.advice import advice as advice_for
from foldwise.evaluation.importance import importances

pytestmark = pytest.mark.filterwarnings("ignore")


def diagnosed(frame, name, **grid):
    outcome = compare(frame, algorithms=[name], grid={name: grid} if grid else {})
    entry = next(entry for entry in outcome.ranking.entries if entry.name == name)
    parts, curve = (
        way(outcome.folds, entry) for way in (diagnostics.bias_variance, diagnostics.learning_curve)
    )
    return parts, curve, advice_for(entry, curve, parts)


def test_a_deep_tree_on_noisy_data_has_high_variance():
    frame = amounts(600, noise=3)
    deep, curve, advice = diagnosed(frame, "decision_tree", max_depth=[None], min_samples_leaf=[1])
    assert deep.variance > 10 * diagnosed(frame, "linear_regression")[0].variance
    assert deep.variance > 4
    assert max(curve.train) < 1e-6 < 3 < min(curve.validation)
    assert "overfits" in advice


def test_a_line_through_a_parabola_has_high_bias():
    x = np.random.default_rng(0).uniform(-3, 3, 600)
    parts, _, advice = diagnosed(pd.DataFrame({"x": x, "y": x**2 + x}), "linear_regression")
    assert parts.bias == pytest.approx(np.var(x**2), rel=0.25)
    assert parts.variance < parts.bias / 50
    assert "underfits" in advice and "better bet than more rows" in advice


def test_more_rows_are_advised_only_where_several_folds_show_the_gain():
    _, curve, advice = diagnosed(amounts(400, width=6, noise=0.1), "knn")
    assert curve.folds == 5 and "more rows should help" in advice
    advised = [
        "more rows should help" in diagnosed(amounts(300, seed, noise=6), "linear_regression")[2]
        for seed in range(8)
    ]
    assert sum(advised) <= 1


def test_one_far_out_row_does_not_make_its_column_important():
    frame = amounts(300)
    frame["x2"] = np.where(frame.index == 7, 1e4, frame["x2"])
    outcome = next(
        one
        for seed in range(30)
        if 7 in (one := compare(frame, algorithms=["linear_regression"], seed=seed)).split.test
    )
    found = importances(outcome.folds, entry_of(outcome, "linear_regression"))
    assert list(found.index) == ["x0", "x1", "x2"]
    assert found.loc["x2", "loss"] < found.loc["x2", "doubt"] + 0.1


def test_of_a_wide_table_the_likeliest_columns_are_shuffled():
    outcome = compare(amounts(200, width=130), algorithms=["lasso"])
    found = importances(outcome.folds, outcome.ranking.winner)
    assert (len(found), list(found.index[:2])) == (100, ["x0", "x1"])


@pytest.mark.parametrize("name", ["logistic_ovr", "knn"])
def test_a_planted_column_tops_the_importances(name):
    frame = customers(400).assign(
        message=np.resize(pd.read_csv(ROOT / "data/messages.csv")["message"], 400)
    )
    frame["churn"] = np.where(frame["plan"] == "pro", "Yes", "No")
    outcome = compare(frame, "churn", algorithms=[name])
    found = importances(outcome.folds, outcome.ranking.winner)["loss"]
    assert set(found.index) == {"age", "spend", "plan", "joined", "message"}
    assert found.index[0] == "plan"
    assert found.iloc[0] > 0.15 > 0.05 > found.iloc[1]
