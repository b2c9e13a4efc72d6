"""Users' own estimators."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from support import amounts, cli, compare, customers, entry_of, line, run, save, shell

from foldwise.algorithms import named, with_names
from foldwise.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")

MODULE = """
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

SHIFT = {shift}

class Slope(RegressorMixin, BaseEstimator):
    def __init__(self, shrink=1.0):
        self.shrink = shrink

    def fit(self, X, y):
        self.weights_ = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[0] * self.shrink
        return self

    def predict(self, X):
        return np.c_[X, np.ones(len(X))] @ self.weights_ + SHIFT
"""
NOTEBOOK = """
import json, foldwise, pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

def with_product(frame):
    return frame.assign(product=frame["x0"] * frame["x1"])

mine = make_pipeline(FunctionTransformer(with_product), LinearRegression())
frame = pd.read_csv("table.csv")
result = foldwise.run(frame, target="y", name="job", algorithms=["ridge", ("mine", mine)],
                      grid={"ridge": {"degree": 1}})
print(json.dumps(result.winner))
"""


class Vandal(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        X[:] = 0
        y[:] = 0
        return self

    def predict(self, X):
        X[:] = 0
        return np.zeros(len(X))


def test_an_own_estimator_is_tuned_as_grid_search_would():
    frame = amounts(150, noise=2).assign(y=lambda f: np.where(f["y"] > 0, "up", "down"))
    grid = {"shrinkage": [0.0, 0.9]}
    lda = LinearDiscriminantAnalysis(solver="lsqr")
    outcome = compare(frame, algorithms={"lda": lda}, grid={"lda": grid}, search="exhaustive")
    steps = {"lineardiscriminantanalysis__shrinkage": grid["shrinkage"]}
    slow = GridSearchCV(
        make_pipeline(StandardScaler(), lda), steps, scoring="f1_macro", cv=outcome.split.folds
    ).fit(outcome.data.values, outcome.data.y)
    found = [trial.cv["f1_macro"] for trial in entry_of(outcome, "lda").tuning.trials]
    np.testing.assert_allclose(found, slow.cv_results_["mean_test_score"])


def test_an_estimator_that_foldwise_does_not_know_has_no_details():
    grid = {"mlp_classifier": {"hidden_layer_sizes": [(4, 2), (8,)]}}
    outcome = compare(customers(), "churn", algorithms=[MLPClassifier(max_iter=30)], grid=grid)
    entry = entry_of(outcome, "mlp_classifier")
    assert (entry.status, entry.details) == ("ok", {})
    assert entry.setting["hidden_layer_sizes"] in [(4, 2), (8,)]


def test_a_pipeline_with_its_own_preprocessing_gets_the_typed_frame():
    def checked(frame):
        assert list(frame) == ["age", "spend", "plan", "joined"]
        assert [kind.kind for kind in frame.dtypes] == ["f", "f", "O", "M"]
        assert set(frame["plan"]) <= {"Basic", "Plus", "Pro"}
        return frame

    columns = make_column_transformer((OneHotEncoder(), ["plan"]), (StandardScaler(), ["age"]))
    weighted = LogisticRegression(class_weight={"Yes": 2, "No": 1})
    mine = make_pipeline(FunctionTransformer(checked), columns, weighted)
    frame = customers().assign(plan=lambda f: f["plan"].str.title())
    entry = entry_of(compare(frame, "churn", algorithms={"mine": mine}), "mine")
    assert entry.test["accuracy"] > 0.8, entry.reason
    model = pickle.loads(pickle.dumps(entry.model))
    assert (model.predict(frame.astype("str")) == frame["churn"]).mean() > 0.8


@pytest.mark.parametrize(
    "options",
    [
        {"algorithms": ["linear_regression"], "grid": {"linear_regression": {"copy_X": False}}},
        {"algorithms": ["ridge"], "grid": {"ridge": {"copy_X": False}}},
        {"algorithms": [LinearRegression(copy_X=False), Vandal()]},
    ],
    ids=["least squares", "ridge", "own"],
)
def test_nothing_writes_to_the_matrices_that_algorithms_share(options):
    frame = amounts() + 10
    alone = entry_of(compare(frame, algorithms=["knn"], scaling="none", search="exhaustive"), "knn")
    options = options | {"algorithms": [*options["algorithms"], "knn"]}
    outcome = compare(frame, scaling="none", search="exhaustive", **options)
    together = entry_of(outcome, "knn")
    assert {entry.status for entry in outcome.ranking.entries} == {"ok"}
    assert (together.cv, together.test) == (alone.cv, alone.test)
    assert outcome.ranking.winner.test["rmse"] < 0.6


def test_estimators_are_named_after_their_class():
    given = ["knn", Ridge(), make_pipeline(StandardScaler(), Ridge()), Vandal]
    assert list(with_names(given)) == ["knn", "my_ridge", "my_ridge_2", "vandal"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a=no_such_module:Model", "Can't import no_such_module"),
        ("a=sklearn.svm:SVX", 'Did you mean "SV'),
        ("a=sklearn.svm", "MODULE:ATTRIBUTE"),
        ("sklearn.svm:SVC", "a name"),
        ("knn=sklearn.svm:SVC", "another name"),
        ("a=sklearn.preprocessing:StandardScaler", "not an estimator"),
        ("a=sklearn.ensemble:BaggingClassifier.fit", "not an estimator"),
    ],
)
def test_a_wrong_estimator_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        named(text)


def test_a_job_files_module_is_tuned_served_and_watched_for_changes(here):
    Path("jobs").mkdir()
    save(amounts(), "jobs/table.csv")
    Path("jobs/slopes.py").write_text(MODULE.format(shift=0))
    Path("jobs/job.toml").write_text(
        'name = "job"\ndata = "table.csv"\ntarget = "y"\nalgorithms = ["slope=slopes:Slope"]\n'
        "[grid.slope]\nshrink = [0.5, 1.0]\n"
    )
    first = shell("run", "jobs/job.toml", "--json").json
    assert (first["winner"], line(first, "slope")["params"]) == ("slope", {"shrink": 1.0})
    assert run("jobs/job.toml")["status"] == "unchanged"
    del sys.modules["slopes"]
    Path("jobs/slopes.py").write_text(MODULE.format(shift=0.001))
    assert run("jobs/job.toml")["status"] == "trained"
    del sys.modules["slopes"]
    Path("jobs/slopes.py").unlink()
    rows = pd.DataFrame(cli("predict", "job", "jobs/table.csv", "--json").json)
    assert np.std(rows["prediction"] - rows["y"].astype(float)) < 0.6


def test_a_pipeline_from_a_notebook_is_served_without_it(here):
    table = save(amounts().assign(y=lambda f: f["y"] + 5 * f["x0"] * f["x1"]))
    assert shell("-c", NOTEBOOK, program=sys.executable).json == "mine"
    rows = pd.DataFrame(cli("predict", "job", table, "--json").json)
    assert np.std(rows["prediction"] - rows["y"].astype(float)) < 0.6
