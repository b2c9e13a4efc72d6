"""Answers measured with plain scikit-learn, through the command line."""

import numpy as np
import pandas as pd
import pytest
from support import cli, compare, line, run, scores

from foldwise.io.reading import read_source
from foldwise.job import Job
from foldwise.schema.roles import prepare

DESCENTS = ("gd_batch", "gd_stochastic", "gd_minibatch")


def on_all_rows(source, algorithms, *words):
    return run(source, "--target", "last", "--test-size", 0, "--algorithms", algorithms, *words)


def predicted(result, path, text):
    path.write_text(text)
    return cli("predict", result["name"], path, "--json").json[0]["prediction"]


@pytest.mark.parametrize("solver", ["svd", "gradient_ascent"])
def test_pca_on_digits(here, solver):
    grid = ("--grid", "pca_knn.n_components=0.95", "--grid", f"pca_knn.solver={solver}")
    details = line(on_all_rows("digits", "pca_knn", "--scaling", "none", *grid), "pca_knn")[
        "details"
    ]
    assert details["n_components"] == 29
    assert details["explained_variance_ratio"][:2] == pytest.approx([0.1489, 0.1362], abs=5e-5)


def test_life_expectancy(here, real_data):
    file = real_data / "bmi_and_life_expectancy.csv"
    result = on_all_rows(file, "linear_regression", "--folds", "loo", "--target", "Life expectancy")
    best = result["leaderboard"][0]
    assert best["details"]["coefficients"] == {"BMI": pytest.approx(2.51847944)}
    assert best["details"]["intercept"] == pytest.approx(7.22783834)
    assert best["cv_mean"] == pytest.approx(6.65727197)
    assert predicted(result, here / "new.csv", "BMI\n21.07931\n") == pytest.approx(60.31564716)


def test_housing(here, real_data):
    result = on_all_rows(real_data / "housing.csv", "linear_regression", "--folds", "loo")
    best = result["leaderboard"][0]
    assert (best["train"]["rmse"], best["cv_mean"]) == pytest.approx((4.67919130, 4.87090808))
    house = "0.22969,0,10.59,0,0.489,6.326,52.5,4.3549,4,277,18.6,394.87,10.97\n"
    assert predicted(result, here / "new.csv", house) == pytest.approx(23.68284712)
    commas, spaces = (
        on_all_rows(real_data / f"housing.{end}", ",".join(DESCENTS), "--force")
        for end in ("csv", "data")
    )
    assert scores(commas) == scores(spaces)
    for name in DESCENTS:
        assert line(commas, name)["train"]["rmse"] == pytest.approx(4.679, rel=0.02)


def test_descents_on_a_line(here, real_data):
    squared = on_all_rows(real_data / "line.csv", ",".join(DESCENTS))
    losses = [f"--grid={name}.loss=absolute_error" for name in DESCENTS]
    absolute = on_all_rows(real_data / "line.csv", ",".join(DESCENTS), *losses)
    for name in DESCENTS:
        details = line(squared, name)["details"]
        found = (details["coefficients"]["column1"], details["intercept"])
        assert found == pytest.approx((0.469, 1.970), rel=0.03)
        assert line(absolute, name)["train"]["mae"] == pytest.approx(0.4143, rel=0.01)


def test_the_curve_has_degree_five(here, real_data):
    words = ("--folds", "loo", "--metric", "mse", "--grid", "polynomial.degree=1,2,3,4,5,6,7,8")
    best = on_all_rows(real_data / "curve.csv", "polynomial", *words)["leaderboard"][0]
    assert (best["params"], round(best["cv_mean"], 3)) == ({"degree": 5}, 7.787)


def test_boundaries(here, real_data):
    grid = [
        "decision_tree.max_depth=None",
        "decision_tree.min_samples_leaf=1",
        "svm_rbf.gamma=27",
        "svm_rbf.C=1",
    ]
    names = "decision_tree,svm_rbf,logistic_ovr"
    result = on_all_rows(real_data / "boundary.csv", names, *(f"--grid={entry}" for entry in grid))
    assert [round(line(result, name)["train"]["accuracy"], 3) for name in names.split(",")] == [
        1,
        1,
        0.667,
    ]


def test_the_perceptron(here, real_data):
    result = on_all_rows(real_data / "perceptron.csv", "perceptron,logistic_ovr")
    assert line(result, "logistic_ovr")["train"]["accuracy"] == 0.92
    frame = pd.read_csv(real_data / "perceptron.csv", names=["a", "b", "y"])
    seeds = [
        compare(frame, algorithms=["perceptron"], test_size=0, seed=seed) for seed in range(10)
    ]
    assert np.median([one.ranking.winner.evaluated.train["accuracy"] for one in seeds]) >= 0.89


def test_spam(here, real_data):
    result = run(
        real_data / "SMSSpamCollection", "--target", "first", "--algorithms", "naive_bayes"
    )
    test = line(result, "naive_bayes")["test"]
    assert result["rows"]["read"] == 5574
    assert (test["accuracy"], test["f1"]) == (
        pytest.approx(0.985, abs=0.006),
        pytest.approx(0.95, abs=0.02),
    )


def test_chinese_reviews(here, real_data):
    result = run(real_data / "waimai_10k.csv", "--target", "label", "--algorithms", "logistic_ovr")
    assert result["leaderboard"][0]["test"]["accuracy"] >= 0.875


def test_ames_predicts_its_unlabelled_half(here, real_data):
    result = run(real_data / "ames_train.csv", "--target", "SalePrice", "--algorithms", "ridge")
    rows = cli("predict", result["name"], real_data / "ames_test.csv", "--json").json
    assert len(rows) == 1459
    assert 150_000 < np.median([row["prediction"] for row in rows]) < 180_000


def test_bike_rentals_are_a_sum(here, real_data):
    reply = cli("run", real_data / "bike_day.csv", "--target", "cnt")
    assert reply.code == 2 and '--ignore "casual" --ignore "registered"' in reply.err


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
