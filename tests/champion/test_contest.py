"""Night after night, without MLflow."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from nights import Nights
from support import amounts, compare, customers, said

from foldwise.champion import watch
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.intervals import Scored
from foldwise.scoring.metrics import Metric

STUMP = {"algorithms": ["decision_tree"], "grid": {"decision_tree": {"max_depth": 1}}}


@pytest.fixture
def numbers(tmp_path):
    return Nights(tmp_path, {"target": "y", "algorithms": ["linear_regression"]})


@pytest.fixture
def classes(tmp_path):
    return Nights(tmp_path, {"target": "churn", "algorithms": ["logistic_ovr"]})


def scrambled(frame, target):
    return frame.assign(**{target: np.random.default_rng(0).permutation(frame[target])})


def test_a_scrambled_target_is_not_promoted_even_if_luck_lends_it_a_pattern(numbers):
    numbers.retrain(amounts(400))
    frame = scrambled(amounts(400), "y")
    assert numbers.retrain(frame).rule == "no_signal"
    lucky = frame.assign(y=frame["y"] + 0.75 * frame["x2"])
    assert compare(lucky, algorithms=["linear_regression"]).ranking.beats_baseline
    assert numbers.retrain(lucky).rule == "no_signal"


def test_a_fresh_table_with_a_row_counter_gets_a_contest(numbers):
    numbers.retrain(amounts(seed=0).assign(row_id=range(300)))
    decision = numbers.retrain(amounts(seed=1).assign(row_id=range(300)), **STUMP)
    assert (decision.rule, decision.rows) == ("worse", 300)
    assert decision.champion_score == pytest.approx(0.5, rel=0.15)


@pytest.mark.parametrize("options", [{}, {"seed": 1}, {"test_size": 0}, {"ignore": ["x2"]}])
def test_a_worse_model_stays_out_and_an_equal_one_gets_in(numbers, options):
    numbers.retrain(amounts())
    assert numbers.retrain(amounts(), **STUMP, **options).rule == "worse"
    assert numbers.retrain(amounts(), **options).promoted


def test_dropping_a_leak_wins(numbers):
    frame = amounts(noise=3)
    frame["hint"] = frame["y"] + np.random.default_rng(1).normal(0, 0.8, 300)
    numbers.retrain(frame)
    decision = numbers.retrain(frame, ignore=["hint"])
    assert decision.promoted and decision.challenger_score > 2.5
    assert "recipe" in decision.reason


def test_a_corrected_cell_does_not_make_an_old_row_new(classes):
    frame = customers()
    classes.retrain(frame)
    assert classes.retrain(frame.assign(age=frame["age"] + 1)).rows == 300
    assert "added" not in said(classes.notes)


def test_a_forest_gains_nothing_from_remembering_its_rows(numbers):
    forest = {"extra_trees": {"n_estimators": 20, "min_samples_leaf": 1, "max_features": 0.6}}
    numbers.retrain(amounts(), algorithms=["extra_trees"], grid=forest)
    assert numbers.retrain(amounts(320).sample(frac=1, random_state=0)).rule == "better"


def test_a_column_that_the_job_has_never_seen_is_set_aside(classes):
    frame = customers()
    classes.retrain(frame)
    hint = (frame["churn"] == "Yes") + np.random.default_rng(0).normal(0, 0.2, 300)
    classes.retrain(frame.assign(hint=hint))
    assert '"hint" for being new' in said(classes.notes)
    assert "hint" not in [column.name for column in classes.models[-1].schema.inputs]
    classes.retrain(frame.assign(hint=hint), use=["hint"])
    assert "hint" in [column.name for column in classes.models[-1].schema.inputs]


def test_under_time_the_newer_model_takes_over_and_junk_does_not(tmp_path):
    job = Nights(tmp_path, {"target": "y", "time": "day", "algorithms": ["ridge"]})
    frame = amounts(600).assign(day=range(600), y=lambda f: f["y"] + f.index / 100)
    job.retrain(frame.head(300))
    for end in (400, 500, 501):
        assert job.retrain(frame.head(end)).promoted
    assert job.retrain(frame.head(502), **STUMP).rule == "worse"


@pytest.mark.parametrize("rows", ["the same", "fresh", "added"])
def test_swapped_labels_wait_for_a_person(classes, rows):
    first = customers(400)
    classes.retrain(first)
    swapped = first if rows == "the same" else customers(200, seed=1, first_id=400)
    swapped = swapped.assign(churn=swapped["churn"].map({"Yes": "No", "No": "Yes"}))
    decision = classes.retrain(pd.concat([first, swapped]) if rows == "added" else swapped)
    assert (decision.rule, decision.promoted) == ("needs_review", False)


def test_two_swapped_labels_among_many_are_found():
    y = np.arange(500) % 5
    guess = np.where(np.arange(500) % 11 == 0, (y + 1) % 5, y)
    rows = Scored(y, Predictions(guess), np.arange(500))
    assert not watch.is_contradicted(rows, 5)
    assert watch.is_contradicted(replace(rows, y=np.array([0, 3, 2, 1, 4])[y]), 5)


def test_a_champion_that_no_longer_loads_is_still_compared(numbers):
    numbers.retrain(amounts())
    numbers.champion = replace(numbers.champion, model=None, fault="It is gone.")
    assert numbers.retrain(amounts(), **STUMP).rule == "worse"
    assert numbers.retrain(amounts(seed=1)).promoted
    assert "can't be loaded" in said(numbers.notes)


def test_the_champion_is_watched_on_added_rows(numbers):
    later = amounts(100, seed=1)
    numbers.retrain(amounts(400))
    numbers.retrain(pd.concat([amounts(400), later.assign(y=later["y"] + later["x2"])]))
    assert "100 rows" in said(numbers.notes) and "worse than its interval" in said(numbers.notes)


@pytest.mark.parametrize("kind", ["numbers", "classes"])
def test_twenty_rows_like_the_old_are_seldom_called_worse(request, kind):
    job = request.getfixturevalue(kind)
    make = amounts if kind == "numbers" else customers
    job.retrain(make(400))
    champion = job.champion
    later = make(2000, seed=1)
    predicted = champion.model.predictions(champion.model.read(later))
    y = later["y"].to_numpy() if kind == "numbers" else (later["churn"] == "Yes").to_numpy(int)
    rows = Scored(y, predicted, np.arange(2000))
    metric = Metric(champion.card.metric)
    verdicts = [watch.is_as_expected(champion.card, metric, rows[n::100]) for n in range(100)]
    assert verdicts.count(False) <= 5
