import numpy as np
import pytest
from scipy import stats

from foldwise.predictor.predictions import Predictions
from foldwise.scoring import statistics
from foldwise.scoring.metrics import Metric

pytestmark = pytest.mark.filterwarnings("ignore")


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
