import numpy as np
import pandas as pd
import pytest
from support import ROOT, amounts, compare, customers

from foldwise.evaluation import diagnostics
from foldwise.evaluation.importance import importances

pytestmark = pytest.mark.filterwarnings("ignore")


def diagnosed(frame, name, **grid):
    outcome = compare(frame, algorithms=[name], grid={name: grid} if grid else {})
    entry = next(entry for entry in outcome.ranking.entries if entry.name == name)
    parts, curve = (
        way(outcome.folds, entry) for way in (diagnostics.bias_variance, diagnostics.learning_curve)
    )
    return parts, curve, diagnostics.advice(outcome.folds, entry, curve, parts)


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
    assert "underfits" in advice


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
    assert found.iloc[0] > 0.3 > 0.1 > found.iloc[1]
