import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import all_scores

pytestmark = pytest.mark.filterwarnings("ignore")


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(10, 60))
def test_class_metrics_equal_scikit_learns(seed, classes, rows):
    random = np.random.default_rng(seed)
    y, guess = random.integers(classes, size=(2, rows))
    scores = random.integers(1, 5, (rows, classes))
    scores = scores / scores.sum(axis=1, keepdims=True)
    found = all_scores(y, Predictions(guess, scores), classes)
    expected = {
        "accuracy": metrics.accuracy_score(y, guess),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess),
    }
    expected["log_loss"] = metrics.log_loss(y, scores, labels=range(classes))
    if classes == 2 and y.any():
        expected["average_precision"] = metrics.average_precision_score(y, scores[:, 1])
    for name in ("f1", "precision", "recall"):
        function = getattr(metrics, f"{name}_score")
        expected[f"{name}_macro"] = function(y, guess, average="macro", zero_division=0)
        if classes == 2:
            expected[name] = function(y, guess, zero_division=0)
    if len(present := np.unique(y)) > 1:
        scored = present[1:] if classes == 2 else [c for c in present if (y == c).sum() > 1]
        areas = [metrics.roc_auc_score(y == c, scores[:, c]) for c in scored]
        expected["roc_auc"] = np.mean(areas)
    assert found == pytest.approx(expected)


@given(st.integers(0, 10_000))
def test_number_metrics_equal_scikit_learns(seed):
    y, guess = np.random.default_rng(seed).lognormal(size=(2, 20))
    assert all_scores(y, Predictions(guess), 0) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y, guess),
            "mse": metrics.mean_squared_error(y, guess),
            "mae": metrics.mean_absolute_error(y, guess),
            "rmsle": metrics.root_mean_squared_log_error(y, guess),
            "r2": metrics.r2_score(y, guess),
        }
    )
