"""The main job, through the command line."""

import json
import sys
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from support import alone, amounts, cli, customers, line, run, save, scores, shell

QUICK = ("--target", "churn", "--algorithms", "logistic_ovr,logistic_ovo,decision_tree,svm_linear")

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


def test_a_run_gives_the_documented_json_and_records_everything(here):
    result = run(save(customers()), *QUICK)
    assert (result["name"], result["task"], result["metric"]) == (
        "table-churn",
        "classification",
        "f1_macro",
    )
    assert result["rows"] == {"read": 300, "used": 300, "train": 240, "test": 60}
    assert list(result["columns"].values()) == [
        "identifier",
        "number",
        "number",
        "category",
        "date",
        "target",
    ]
    assert (result["status"], result["version"], result["champion"]) == ("trained", 1, 1)
    best, (low, high) = result["leaderboard"][0], result["test_interval"]
    assert best["algorithm"] == result["winner"] and result["beats_baseline"]
    assert 0.7 < low < best["test"]["f1_macro"] < high <= 1
    skipped = line(result, "logistic_ovo")
    assert (skipped["status"], skipped["cv_mean"], skipped["model_uri"]) == ("skipped", None, None)
    split = pd.read_csv(result["split"])
    assert split["row"].tolist() == list(range(300))
    assert split["part"].value_counts().to_dict() == {"test": 60} | dict.fromkeys("12345", 48)

    client = MlflowClient(result["tracking_uri"], result["tracking_uri"])
    parent = client.get_run(result["run_id"])
    assert parent.info.status == "FINISHED" and len(parent.data.params["data_digest"]) == 32
    stored = {artifact.path for artifact in client.list_artifacts(result["run_id"])}
    assert stored >= {"job.json", "split.csv", "validation.json", "leaderboard.json", "report.html"}
    children = [client.get_run(entry["run_id"]) for entry in result["leaderboard"]]
    assert len({frozenset(child.data.params) for child in children}) == 1
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {result["run_id"]}
    svm = client.get_run(line(result, "svm_linear")["run_id"])
    names = {f"{part}_{metric}" for part in ("train", "cv", "test") for metric in ("f1", "roc_auc")}
    assert set(svm.data.metrics) >= names | {"margin", "fit_seconds", "predict_seconds"}
    settings = pd.read_csv(download_artifacts(f"{svm.info.artifact_uri}/settings.csv"))
    assert settings["C"].tolist() == [0.01, 0.1, 1, 10]
    assert int(client.get_model_version_by_alias("table-churn", "champion").version) == 1
    assert json.loads(Path("expectations/table-churn.json").read_text())["expectations"]


def test_the_stages_are_chained_in_prefect(here):
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    run("iris", "--algorithms", "knn", "--name", "chained")
    with get_client(sync_client=True) as client:
        tasks = client.read_task_runs(flow_run_filter=FlowRunFilter(name={"any_": ["chained"]}))
    names = {task.id: task.name for task in tasks}
    links = {
        (names[source.id], task.name)
        for task in tasks
        for sources in task.task_inputs.values()
        for source in sources
    }
    chain = ["load", "validate", "split", "normalize", "bag-of-words", "cross-validate knn"]
    chain += ["train knn", "evaluate knn", "rank", "register", "report"]
    assert links >= set(pairwise(chain))
    assert all(task.state.is_completed() for task in tasks)


def test_the_leaderboard_depends_on_neither_workers_nor_row_order(here):
    frame, words = customers(400), ("--target", "churn", "--algorithms", "knn,svm_rbf,extra_trees")
    first = run(save(frame), *words)
    again = run("table.csv", *words)
    assert (again["status"], again["run_id"], again["version"]) == ("unchanged", first["run_id"], 1)
    forced = run("table.csv", *words, "--force", "--workers", 1)
    shuffled = run(save(frame.sample(frac=1, random_state=0), "other.csv"), *words)
    assert (forced["status"], forced["version"]) == ("trained", 2)
    assert scores(first) == scores(again) == scores(forced) == scores(shuffled)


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
    loaded = shell(
        "-c", WITHOUT_FOLDWISE, result["tracking_uri"], *uris, program=sys.executable
    ).json
    assert [len(answers) for answers in loaded] == [6] * len(uris)
    ours = [row["prediction"] for row in cli("predict", result["name"], "new.csv", "--json").json]
    assert loaded[0] == (ours if target == "churn" else pytest.approx(ours))
    assert not any("foldwise" in file.read_text() for file in here.rglob("requirements.txt"))


def test_the_person_at_the_terminal_sees_no_noise(here):
    reply = shell("run", save(customers()), *QUICK, env=alone() | {"FORCE_COLOR": "1"})
    assert reply.code == 0
    for words in ("★", "95% interval", "foldwise predict table-churn", "Report: "):
        assert words in reply.out
    assert 'identifier "id"' in reply.err
    known = ("Read ", "The task", "  ", "Training on", "Learned", "Comparing", "Tuned")
    assert [text for text in reply.err.splitlines() if not text.startswith(known)] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tabel.csv"], 'Did you mean "table.csv"?'),
        (["table.csv"], "--target"),
        (["table.csv", "--target", "chrun"], 'Did you mean "churn"?'),
        (["table.csv", "--target", "churn", "--ignore", "agee"], 'Did you mean "age"?'),
        (["iris", "--algorithms", "knnn"], 'Did you mean "knn"?'),
        (["iris", "--grid", "knn.n_neighbours=3"], 'Did you mean "n_neighbors"?'),
        (["iris", "--grid", "knn"], "knn.n_neighbors=3,5,9"),
        (["iris", "--metric", "acuracy"], 'Did you mean "accuracy"?'),
        (["iris", "--folds", "1"], '"folds"'),
        (["iris", "--name", "../up"], '"name"'),
        (["job.toml"], 'Unknown key "tagret" in job.toml. Did you mean "target"?'),
    ],
)
def test_mistakes_are_named_before_any_server_starts(here, monkeypatch, words, message):
    save(customers())
    Path("job.toml").write_text('data = "table.csv"\ntagret = "churn"')
    monkeypatch.delenv("PREFECT_API_URL")
    reply = cli("run", *words)
    assert (reply.code, reply.out) == (2, "")
    assert message in reply.err
    assert sorted(path.name for path in here.iterdir()) == ["job.toml", "table.csv"]


def test_an_error_is_one_line_without_a_traceback(here):
    reply = shell("run", "nothing.csv")
    assert (reply.code, reply.err.count("\n")) == (2, 1)


def test_one_failure_spares_the_rest_and_all_failing_is_exit_1(here):
    words = (save(amounts()), "--target", "y", "--grid", "gd_batch.eta0=50", "--algorithms")
    result = run(*words, "gd_batch,gd_minibatch")
    assert line(result, "gd_batch")["status"] == "failed" and result["winner"] == "gd_minibatch"
    client = MlflowClient(result["tracking_uri"])
    losses = client.get_metric_history(line(result, "gd_minibatch")["run_id"], "loss")
    assert losses[-1].value == pytest.approx(line(result, "gd_minibatch")["train"]["mse"])
    reply = cli("run", *words, "gd_batch")
    assert reply.code == 1 and "gd_batch: the descent diverged" in reply.err


def test_a_job_file_is_relative_to_itself_and_options_override_it(here):
    (here / "jobs").mkdir()
    save(customers(), here / "jobs" / "people.csv")
    Path("jobs/job.toml").write_text(
        'name = "流失"\ndata = "people.csv"\ntarget = "churn"\nalgorithms = ["knn"]\nseed = 4\n'
        "[grid.knn]\nn_neighbors = [3]\np = [1]\n",
        "utf-8",
    )
    result = run("jobs/job.toml", "--grid", "knn.p=3", "--workspace", "工作 100%")
    assert line(result, "knn")["params"].items() >= {("n_neighbors", 3), ("p", 3)}
    assert cli("models", "流失", "--workspace", "工作 100%", "--json").json[0]["champion"]
    assert sorted(path.name for path in here.iterdir()) == ["jobs", "工作 100%"]


def test_a_budget_stops_a_fit_that_would_never_end(here):
    endless = ("--grid", "extra_trees.n_estimators=100000", "--budget", 20)
    result = run(
        save(amounts(3000)), "--target", "y", "--algorithms", "ridge,extra_trees", *endless
    )
    stopped = line(result, "extra_trees")
    assert (stopped["status"], stopped["reason"]) == ("skipped", "the time budget ran out")
    assert (result["winner"], result["champion"]) == ("ridge", 1)


def test_a_run_without_time_for_anything_says_so_and_is_not_final(here):
    for version in (1, 2):
        result = run("iris", "--algorithms", "knn", "--budget", 0.001)
        assert (result["winner"], result["version"]) == ("baseline", version)
        assert "--budget" in result["verdict"][1]


def test_algorithms_are_listed_with_their_grids():
    listed = {entry["name"]: entry for entry in cli("algorithms", "--json").json}
    assert len(listed) == 22
    assert {"n_components", "solver", "p"} <= set(listed["pca_knn"]["keys"])
    assert "n_neighbors=" in cli("algorithms").out
