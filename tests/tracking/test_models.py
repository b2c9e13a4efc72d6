import sys

import pytest
from support import cli, customers, run, save, shell

WITHOUT_FOLDWISE = """
import json, sys
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
sys.path_hooks[:] = [hook for hook in sys.path_hooks if "editable" not in repr(hook).lower()]
import importlib.util, mlflow, pandas
assert importlib.util.find_spec("foldwise") is None
mlflow.set_tracking_uri(sys.argv[1])
rows = pandas.read_csv("new.csv")
print(json.dumps([mlflow.pyfunc.load_model(uri).predict(rows).tolist() for uri in sys.argv[2:]]))
"""


@pytest.mark.parametrize("target", ["churn", "age"])
def test_every_logged_model_loads_without_foldwise(here, target):
    notes = ["late payment again", "happy with the service", "late delivery", "happy again"]
    frame = customers(120).assign(note=[f"{notes[n % 4]} case {n}" for n in range(120)])
    frame = frame.assign(code=[f"00{n % 3}" for n in range(120)]).rename(
        columns={"spend": "spend (€) "}
    )
    few = [f"--grid={name}.n_estimators=5" for name in ("adaboost", "random_forest", "extra_trees")]
    result = run(
        save(frame), "--target", target, "--folds", 2, *few, "--grid=gradient_boosting.max_iter=5"
    )
    assert "failed" not in {entry["status"] for entry in result["leaderboard"]}
    new = frame.head(6).drop(columns=[target, "id"]).assign(**{"spend (€) ": range(400, 406)})
    new.loc[0, ["plan", "joined", "note"]] = None
    save(new, "new.csv")
    uris = [entry["model_uri"] for entry in result["leaderboard"] if entry["status"] == "ok"]
    assert "blend" in {entry["algorithm"] for entry in result["leaderboard"] if entry["model_uri"]}
    uris.insert(0, f"models:/{result['name']}@champion")
    loaded = shell(
        "-c", WITHOUT_FOLDWISE, result["tracking_uri"], *uris, program=sys.executable
    ).json
    assert [len(answers) for answers in loaded] == [6] * len(uris)
    ours = [row["prediction"] for row in cli("predict", result["name"], "new.csv", "--json").json]
    assert loaded[0] == (ours if target == "churn" else pytest.approx(ours))
    assert not any("foldwise" in file.read_text() for file in here.rglob("requirements.txt"))
