import sys

from support import customers, save, shell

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
assert "<table>" in result._repr_html_() and "<b>" not in result._repr_html_()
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
