"""A model runs its own code, and checks its answers as it loads."""

import json
import pickle
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import mlflow.pyfunc
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import amounts, compare, customers, entry_of, save, shell

import foldwise
from foldwise.tracking.models import save_model

DOUBLING = """
_parse_numbers_as_written = parse_numbers
def parse_numbers(*arguments, **options):
    return 2 * _parse_numbers_as_written(*arguments, **options)
"""
NEXT_RELEASE = """
import json, pathlib, pickle, mlflow.pyfunc, pandas
from foldwise.tracking.models import save_model
pathlib.Path("new").mkdir()
new = save_model(pickle.loads(pathlib.Path("model.pkl").read_bytes()), [], pathlib.Path("new"))
rows = pandas.read_csv("rows.csv", dtype=str)
paths = [str(new), "model", str(new)]
print(json.dumps([mlflow.pyfunc.load_model(path).predict(rows).tolist() for path in paths]))
"""


@pytest.fixture(scope="module")
def model():
    return compare(amounts(), algorithms=["linear_regression"]).ranking.winner.model


def test_models_of_two_releases_load_side_by_side_and_keep_their_answers(folder, model):
    save_model(model, [], folder)
    Path("model.pkl").write_bytes(pickle.dumps(model))
    rows = amounts(5, seed=1).drop(columns="y")
    save(rows, "rows.csv")
    shutil.copytree(Path(foldwise.__file__).parent, "foldwise")
    with Path("foldwise/predictor/numbers.py").open("a") as parser:
        parser.write(DOUBLING)
    new, old, new_again = shell("-c", NEXT_RELEASE, program=sys.executable).json
    assert old == pytest.approx(model.predict(rows))
    assert new == new_again == pytest.approx(model.predict(2 * rows))


def test_other_answers_are_an_error_that_names_the_library(folder, model):
    saved = save_model(model, [], folder)
    (path,) = saved.rglob("checks.json")
    stored = json.loads(path.read_text("utf-8"))
    stored["versions"]["scikit-learn"] = "0.1"
    path.write_text(json.dumps(stored))
    assert len(mlflow.pyfunc.load_model(str(saved)).predict(amounts(3).drop(columns="y"))) == 3
    stored["checks"]["answers"][3] += 0.1
    path.write_text(json.dumps(stored))
    with pytest.raises(
        RuntimeError, match=r"no longer gives the answers.*scikit-learn 0\.1 \(here"
    ):
        mlflow.pyfunc.load_model(str(saved))


def test_check_rows_hold_none_of_the_users_rows(folder):
    frame = customers()
    winner = compare(frame, "churn", algorithms=["logistic_ovr"]).ranking.winner
    (path,) = save_model(winner.model, [], folder).rglob("checks.json")
    rows = json.loads(path.read_text("utf-8"))["checks"]["rows"]
    assert set(rows) == {"age", "spend", "plan", "joined"}
    assert {float(cell) for cell in rows["spend"] if cell}.isdisjoint(frame["spend"])


def test_an_own_estimators_package_is_a_requirement(folder):
    def unchanged(frame):
        import cronsim  # noqa: F401

        return frame

    mine = make_pipeline(FunctionTransformer(unchanged), LinearRegression())
    entry = entry_of(compare(amounts(), algorithms={"mine": mine}), "mine")
    saved = save_model(entry.model, entry.algorithm.packages, folder)
    assert f"cronsim=={version('cronsim')}" in (saved / "requirements.txt").read_text().split()
