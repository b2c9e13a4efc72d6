import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score
from support import ROOT, amounts, customers, run, save, shell, table_of

import foldwise
from foldwise.python_jobs import with_target

NOTEBOOK = """
import json, logging, os, sys
import foldwise
assert not {"pandas", "sklearn", "mlflow", "prefect"} & set(sys.modules)
import mlflow, sklearn, pandas as pd
mlflow.set_tracking_uri("sqlite:///mine.db")
logging.basicConfig(level=logging.INFO)
def state():
    root = logging.getLogger()
    tracking = mlflow.get_tracking_uri(), mlflow.active_run()
    return tracking, root.level, list(root.handlers), dict(os.environ)
before = state()
frame = pd.read_csv("table.csv", parse_dates=["joined"], index_col="id")
frame = frame.astype({"plan": "category"}).rename(columns={"age": "<b>age</b>"})
result = foldwise.run(frame, target="churn", algorithms="knn", ignore="<b>age</b>")
answers = foldwise.predict(result.name, frame.tail(5))
assert state() == before and result.tracking_uri == "sqlite:///mine.db"
assert answers.index.equals(frame.tail(5).index) and set(answers["prediction"]) <= {"Yes", "No"}
assert "<svg" in result._repr_html_() and "<b>age" not in result._repr_html_()
import psutil
(child,) = psutil.Process().children()
assert foldwise.run(frame.head(200), target="churn", algorithms="knn", name="b").version == 1
assert psutil.Process().children() == [child]
assert foldwise.score("b", frame).rows == 100
print(json.dumps(sorted(result.leaderboard["algorithm"])))
"""


def test_python_leaves_the_callers_set_up_alone(here):
    save(customers())
    assert shell("-c", NOTEBOOK, program=sys.executable).json == ["baseline", "knn"]


def test_the_example_notebook_runs_and_draws_its_result(here):
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", 4)
    NotebookClient(notebook, timeout=400, resources={"metadata": {"path": here}}).execute()
    outputs = [one for cell in notebook.cells for one in cell.get("outputs", [])]
    pages = [one["data"]["text/html"] for one in outputs if "text/html" in one.get("data", {})]
    assert "Leaderboard" in pages[0] and "<svg" in pages[0] and "miss_cost=" in pages[0]


def test_a_version_is_an_estimator_for_scikit_learns_own_functions(here):
    assert foldwise.jobs().empty
    run(save(customers()), "--target", "churn", "--name", "job", "--algorithms", "svm_linear")
    model = foldwise.model("job")
    X = customers(200, seed=1)
    y = X.pop("churn")
    answers = foldwise.predict("job", X)
    assert model.classes_.tolist() == ["No", "Yes"]
    assert (model.predict(X) == answers["prediction"]).all()
    assert (model.predict(X.to_numpy()) == answers["prediction"]).all()
    assert get_scorer("roc_auc")(model, X, y) == roc_auc_score(y, answers["probability_Yes"])
    assert foldwise.score("job", X, y).score == pytest.approx(get_scorer("f1_macro")(model, X, y))
    with pytest.raises(foldwise.InputError, match="one dimension"):
        model.predict(X.to_numpy()[0])
    found = permutation_importance(model, X, y, n_repeats=2, random_state=0)
    assert X.columns[found.importances_mean.argmax()] == "age"
    with pytest.raises(foldwise.InputError, match="trained already"):
        cross_val_score(model, X, y, error_score="raise")
    with pytest.raises(foldwise.DataError, match="add no_check=True"):
        foldwise.predict("job", X.assign(spend=X["spend"] * 100))
    assert foldwise.models("job")[["version", "champion"]].to_numpy().tolist() == [[1, True]]
    assert foldwise.jobs().loc[0, ["name", "champion", "algorithm"]].tolist() == [
        "job",
        1,
        "svm_linear",
    ]


def test_x_and_y_are_matched_by_position_whatever_their_indexes():
    X = amounts(20).drop(columns="y").set_axis(range(100, 120))
    frame, options = with_target(X, pd.Series(range(20), name="price"), {})
    assert frame["price"].tolist() == list(range(20)) and options == {"target": "price"}
    frame, options = with_target(X.to_numpy(), np.arange(20)[:, None], {})
    assert list(table_of(frame, **options).cells) == ["0", "1", "2", "target"]
    for y, cause in (("x0", 'write target="x0"'), (range(5), "each of the 20 rows")):
        with pytest.raises(foldwise.InputError, match=cause):
            foldwise.run(X, y)
