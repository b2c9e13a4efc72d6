"""Answers measured with plain scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from support import (
    audited,
    cli,
    compare,
    entry_of,
    run,
)

from foldwise.errors import InputError
from foldwise.io.sources import read_source
from foldwise.job import Job
from foldwise.schema.preparing import prepare

DESCENTS = ("gd_batch", "gd_stochastic", "gd_minibatch")


def on_all_rows(source, algorithms, target="last", **options):
    return compare(source, target, test_size=0, algorithms=algorithms, **options)


@pytest.mark.parametrize("solver", ["svd", "gradient_ascent"])
def test_pca_on_digits(solver):
    grid = {"pca_knn": {"n_components": 0.95, "solver": solver}}
    details = on_all_rows("digits", "pca_knn", scaling="none", grid=grid).ranking.winner.details
    assert details["n_components"] == 29
    assert details["explained_variance_ratio"][:2] == pytest.approx([0.1489, 0.1362], abs=5e-5)


def test_life_expectancy(real_data):
    file = real_data / "bmi_and_life_expectancy.csv"
    best = on_all_rows(file, "linear_regression", "Life expectancy", folds="loo").ranking.winner
    assert best.details["coefficients"] == {"BMI": pytest.approx(2.51847944)}
    assert best.details["intercept"] == pytest.approx(7.22783834)
    assert best.cv["rmse"] == pytest.approx(6.65727197)
    assert best.model.predict(pd.DataFrame({"BMI": [21.07931]})) == pytest.approx([60.31564716])


def test_housing_through_the_command_line(here, real_data):
    words = ("--target", "last", "--test-size", 0, "--folds", "loo")
    result = run(real_data / "housing.csv", *words, "--algorithms", "linear_regression")
    best = result["leaderboard"][0]
    assert (best["train"]["rmse"], best["cv_mean"]) == pytest.approx((4.67919130, 4.87090808))
    house = "0.22969,0,10.59,0,0.489,6.326,52.5,4.3549,4,277,18.6,394.87,10.97\n"
    (here / "new.csv").write_text(house)
    (row,) = cli("predict", result["name"], "new.csv", "--json").json
    assert row["prediction"] == pytest.approx(23.68284712)


def test_descents_on_housing(real_data):
    commas, spaces = (
        on_all_rows(real_data / f"housing.{end}", DESCENTS) for end in ("csv", "data")
    )
    for name in DESCENTS:
        assert entry_of(commas, name).cv == entry_of(spaces, name).cv
        assert entry_of(commas, name).evaluated.train["rmse"] == pytest.approx(4.679, rel=0.02)


def test_descents_on_a_line(real_data):
    squared = on_all_rows(real_data / "line.csv", DESCENTS)
    losses = {name: {"loss": "absolute_error"} for name in DESCENTS}
    absolute = on_all_rows(real_data / "line.csv", DESCENTS, grid=losses)
    for name in DESCENTS:
        details = entry_of(squared, name).details
        found = (details["coefficients"]["column1"], details["intercept"])
        assert found == pytest.approx((0.469, 1.970), rel=0.03)
        assert entry_of(absolute, name).evaluated.train["mae"] == pytest.approx(0.4143, rel=0.01)


def test_the_curve_has_degree_five(real_data):
    grid = {"polynomial": {"degree": range(1, 9)}}
    outcome = on_all_rows(
        real_data / "curve.csv", "polynomial", folds="loo", metric="mse", grid=grid
    )
    best = outcome.ranking.winner
    assert (best.setting, round(best.cv["mse"], 3)) == ({"degree": 5}, 7.787)


def test_boundaries(real_data):
    grid = {
        "decision_tree": {"max_depth": None, "min_samples_leaf": 1},
        "svm_rbf": {"gamma": 27, "C": 1},
    }
    names = ["decision_tree", "svm_rbf", "logistic_ovr"]
    outcome = on_all_rows(real_data / "boundary.csv", names, grid=grid)
    accuracies = [entry_of(outcome, name).evaluated.train["accuracy"] for name in names]
    assert accuracies == pytest.approx([1, 1, 0.667], abs=5e-4)


def test_the_perceptron(real_data):
    def accuracy(name, seed=0):
        outcome = on_all_rows(real_data / "perceptron.csv", name, seed=seed)
        return entry_of(outcome, name).evaluated.train["accuracy"]

    assert accuracy("logistic_ovr") == 0.92
    assert np.median([accuracy("perceptron", seed) for seed in range(10)]) >= 0.89


def test_spam(real_data):
    outcome = compare(real_data / "SMSSpamCollection", "first", algorithms="naive_bayes")
    test = outcome.ranking.winner.test
    assert len(outcome.data.y) == 5574
    assert test["accuracy"] == pytest.approx(0.985, abs=0.006)
    assert test["f1"] == pytest.approx(0.95, abs=0.02)


def test_chinese_reviews(real_data):
    outcome = compare(real_data / "waimai_10k.csv", "label", algorithms="logistic_ovr")
    assert outcome.ranking.winner.test["accuracy"] >= 0.875


def test_ames_predicts_its_unlabelled_half(here, real_data):
    result = run(real_data / "ames_train.csv", "--target", "SalePrice", "--algorithms", "ridge")
    rows = cli("predict", result["name"], real_data / "ames_test.csv", "--json").json
    assert len(rows) == 1459
    assert 150_000 < np.median([row["prediction"] for row in rows]) < 180_000


def test_bike_rentals_are_a_sum(real_data):
    with pytest.raises(InputError, match='--ignore "casual" --ignore "registered"'):
        audited(real_data / "bike_day.csv", "cnt")


@pytest.mark.parametrize(
    ("file", "target", "rows", "roles"),
    [
        ("watermelon_gbk.csv", "好瓜", 17, {"编号": "identifier", "密度": "number"}),
        (
            "titanic.csv",
            "Survived",
            891,
            {"PassengerId": "identifier", "Name": "text", "Ticket": "category"},
        ),
        ("telco_churn.csv", "Churn", 7043, {"customerID": "identifier", "TotalCharges": "number"}),
        ("bank.csv", "y", 4521, {"job": "category", "balance": "number"}),
        ("breast_cancer_data.csv", "diagnosis", 569, {"id": "identifier"}),
        ("phoneme.csv", "last", 5404, {"column6": "target"}),
        ("letter-recognition.csv", "lettr", 20000, {"lettr": "target"}),
        ("AirQualityUCI.csv", "CO(GT)", 9357, {"Date": "date", "Time": "date", "T": "number"}),
        ("ENB2012_data.xlsx", "Y1", 768, {"X1": "number"}),
    ],
)
def test_public_files_are_read_whole(real_data, file, target, rows, roles):
    job = Job(data=str(real_data / file), target=target)
    table = read_source(job)
    assert len(table.cells) == rows
    assert prepare(table, job).roles.items() >= roles.items()
