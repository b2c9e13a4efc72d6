import numpy as np
import pandas as pd
import pytest
from support import amounts, customers, served

from foldwise.predicting.monitoring import expected_score
from foldwise.predicting.reasons import effects_of, reasons_for

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("rows", [20, 2000], ids=["every column tried", "the likeliest tried"])
def test_on_a_linear_model_reasons_are_the_coefficients_times_the_distances(rows):
    weights = np.linspace(-2, 2, 25)
    frame = amounts(500, width=25).assign(y=lambda f: f.iloc[:, :25] @ weights + f["y"] / 100)
    model = served(frame, algorithms=["linear_regression"]).model
    values = model.read(amounts(rows, seed=1, width=25))
    columns = frame[list(values)]
    plain = np.linalg.lstsq(columns - columns.mean(), frame["y"])[0]
    expected = ((values - columns.mean()) * plain).to_numpy()
    found = effects_of(model, values, model.predictions(values), tried=6)
    top = np.argsort(-np.abs(expected), axis=1)[:, :3]
    np.testing.assert_allclose(*(np.take_along_axis(one, top, 1) for one in (found, expected)))


@pytest.mark.parametrize("cause", ["plan", "age", "note"])
def test_a_planted_cause_is_named_for_a_blend(cause):
    frame = customers(400)
    random = np.random.default_rng(0)
    words = random.choice(["call", "mail", "late", "again", "fee", "refund"], (400, 4))
    frame["note"] = list(map(" ".join, words))
    planted = {
        "plan": frame["plan"] == "pro",
        "age": frame["age"] > 49,
        "note": frame["note"].str.contains("fee"),
    }
    frame["churn"] = np.where(planted[cause] ^ (random.random(400) < 0.05), "Yes", "No")
    model = served(frame, "churn", algorithms=["lightgbm", "logistic_ovr", "blend"], folds=3).model
    rows = frame[planted[cause]].reset_index(drop=True)
    found = reasons_for(model, model.read(rows), rows, 1)["reason_1"]
    expected = pd.Series([f"{cause} = {cell} (raises Yes)" for cell in rows[cause]])
    assert (found == expected).mean() > 0.9


@pytest.mark.parametrize(("positive", "verbs"), [(None, "lowers raises"), ("No", "raises lowers")])
def test_of_two_classes_every_reason_speaks_of_the_positive_one(positive, verbs):
    frame = amounts()[["x0"]].assign(y=lambda f: np.where(f["x0"] > 0, "Yes", "No"))
    model = served(frame, algorithms=["logistic_ovr"]).model
    rows = pd.DataFrame({"x0": [-1, 1]})
    found = reasons_for(model, model.read(rows), rows, 1, positive)["reason_1"]
    assert found.tolist() == [
        f"x0 = {cell} ({verb} {positive or 'Yes'})"
        for cell, verb in zip(rows["x0"], verbs.split(), strict=True)
    ]


def test_the_first_reason_speaks_for_the_predicted_class():
    frame = amounts(600, width=4)
    log_odds = frame.filter(like="x").sum(axis=1) + np.random.default_rng(1).logistic(size=600)
    frame["y"] = np.where(log_odds > 0, "Yes", "No")
    model = served(frame, algorithms=["logistic_ovr"]).model
    rows = pd.DataFrame({"x0": [-3.0], "x1": [1.5], "x2": [1.0], "x3": [1.0]})
    assert model.predict(rows).tolist() == ["Yes"]
    values = model.read(rows)
    assert np.abs(effects_of(model, values, model.predictions(values), tried=6)).argmax() == 0
    found = reasons_for(model, values, rows, 2).iloc[0].tolist()
    assert found == ["x1 = 1.5 (raises Yes)", "x0 = -3.0 (lowers Yes)"]


def test_the_expected_score_follows_the_mix_of_rows():
    found = served(customers(1500), "churn", algorithms=["logistic_ovr"], metric="accuracy")
    later = customers(6000, seed=1)
    for rows in (later[later["age"].between(40, 52)], later[~later["age"].between(30, 62)]):
        true = (found.model.predict(rows) == rows["churn"]).mean()
        expected = expected_score(found.model, found.model.read(rows), found.metric)
        assert expected == pytest.approx(true, abs=0.04)
    numbers = served(amounts(600), algorithms=["linear_regression"])
    values = numbers.model.read(amounts(seed=1))
    assert expected_score(numbers.model, values, numbers.metric) == pytest.approx(0.5, rel=0.15)
