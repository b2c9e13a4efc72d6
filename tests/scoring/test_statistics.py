"""Seeded simulations hold each interval's coverage."""

import numpy as np
import pytest

from foldwise.predictor.predictions import Predictions
from foldwise.scoring import statistics
from foldwise.scoring.intervals import Scored, interval
from foldwise.scoring.metrics import Metric

pytestmark = pytest.mark.filterwarnings("ignore")


def of_errors(errors, units=None):
    units = np.arange(len(errors)) if units is None else units
    return Scored(errors, Predictions(np.zeros(len(errors))), units)


def intervals(metric, draw, rows, trials):
    """For tables of `rows`, of which a fifth are the test and the rest the folds'."""
    random = np.random.default_rng(0)
    tables = (draw(random, rows) for _ in range(trials))
    return [interval(metric, one[: rows // 5], 0, one[rows // 5 :]) for one in tables]


def coverage(found, truth):
    return np.mean([one.low <= truth <= one.high for one in found])


def truth_of(metric, draw):
    rows = draw(np.random.default_rng(1), 1_000_000)
    return metric(rows.y, rows.predicted)


def test_the_corrected_error_allows_for_shared_rows():
    differences = np.array([0.01, 0.03, 0.02, 0.035, 0.005])
    plain = differences.std(ddof=1) / np.sqrt(5)
    assert statistics.corrected_error(differences, 1 / 4) == pytest.approx(plain * 1.5)


@pytest.mark.parametrize(
    ("shares", "right"),
    [([0.97, 0.03], [0.99, 0.7]), ([0.5, 0.5], [0.8, 0.8]), ([0.1] * 10, [0.9] * 10)],
    ids=["rare", "even", "ten"],
)
def test_the_interval_for_classes(shares, right):
    def draw(random, rows):
        y = random.choice(len(shares), rows, p=shares)
        wrong = (y + random.integers(1, len(shares), rows)) % len(shares)
        guess = np.where(random.random(rows) < np.array(right)[y], y, wrong)
        return Scored(y, Predictions(guess), np.arange(rows))

    metric = Metric("f1_macro")
    assert 0.92 <= coverage(intervals(metric, draw, 1000, 300), truth_of(metric, draw)) <= 0.99


def test_three_positives_all_found_are_not_certain():
    y = (np.arange(1000) < 3).astype(int)
    found = interval(Metric("f1_macro"), Scored(y, Predictions(y), np.arange(1000)), 0)
    assert found.low < 0.85 and found.high == 1


@pytest.mark.parametrize("groups", [10, 20])
@pytest.mark.parametrize("name", ["rmse", "accuracy"])
def test_the_interval_with_few_groups(groups, name):
    def draw(random, rows):
        units = np.arange(rows) // 20
        effects = random.normal(size=rows // 20)[units]
        if name == "rmse":
            return of_errors(effects + random.normal(0, 0.5, rows), units)
        y = random.integers(2, size=rows)
        is_right = random.random(rows) < 1 / (1 + np.exp(-1 - 1.5 * effects))
        return Scored(y, Predictions(np.where(is_right, y, 1 - y)), units)

    metric = Metric(name)
    assert coverage(intervals(metric, draw, 20 * groups, 50), truth_of(metric, draw)) >= 0.92


@pytest.mark.parametrize("tails", ["normal", "student", "lognormal"])
def test_the_interval_for_rmse_holds_or_says_that_it_may_not(tails):
    def draw(random, rows):
        if tails == "lognormal":
            return of_errors(random.lognormal(0, 1, rows) - np.exp(0.5))
        return of_errors(random.standard_t(3 if tails == "student" else 1000, rows))

    truth = {"normal": 1, "student": 3**0.5, "lognormal": (np.e**2 - np.e) ** 0.5}[tails]
    found = intervals(Metric("rmse"), draw, 600, 80)
    wrongly_sure = [not (one.doubt or one.low <= truth <= one.high) for one in found]
    assert np.mean(wrongly_sure) <= 0.08
    assert coverage(found, truth) >= 0.85
    assert tails != "normal" or not any(one.doubt for one in found)


def test_a_few_like_errors_are_not_certain():
    found = interval(Metric("rmse"), of_errors(np.ones(4)), 0)
    assert (found.low, found.high) == pytest.approx((0.599, 2.874), abs=1e-3)
