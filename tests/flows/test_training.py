import json
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from support import amounts, cli, customers, line, run, save, scores

QUICK = ("--target", "churn", "--algorithms", "logistic_ovr,logistic_ovo,decision_tree,svm_linear")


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
    assert (skipped["status"], skipped["cv_mean"], skipped["run_id"]) == ("skipped", None, None)
    split = pd.read_csv(result["split"])
    assert split["row"].tolist() == list(range(300))
    assert split["part"].value_counts().to_dict() == {"test": 60} | dict.fromkeys("12345", 48)

    client = MlflowClient(result["tracking_uri"], result["tracking_uri"])
    parent = client.get_run(result["run_id"])
    assert parent.info.status == "FINISHED" and len(parent.data.params["data_digest"]) == 32
    stored = {artifact.path for artifact in client.list_artifacts(result["run_id"])}
    assert stored >= {
        "job.json",
        "split.csv",
        "validation.json",
        "leaderboard.json",
        "report.html",
        "plots",
    }
    children = [client.get_run(entry["run_id"]) for entry in result["leaderboard"][:-1]]
    assert [child.data.tags["rank"] for child in children] == ["01", "02", "03", "04"]
    assert [child.data.tags["winner"] for child in children] == ["true"] + ["false"] * 3
    assert {one.inputs.dataset_inputs[0].dataset.name for one in children} == {"table.csv"}
    assert len({frozenset(child.data.params) for child in children}) == 1
    assert {child.data.tags["mlflow.parentRunId"] for child in children} == {result["run_id"]}
    svm = client.get_run(line(result, "svm_linear")["run_id"])
    names = {f"{part}_{metric}" for part in ("train", "cv", "test") for metric in ("f1", "roc_auc")}
    assert set(svm.data.metrics) >= names | {"margin", "fit_seconds", "predict_seconds"}
    worked = sum(svm.data.metrics[f"{part}_seconds"] for part in ("search", "fit", "predict"))
    assert svm.info.end_time - svm.info.start_time == round(1000 * worked)
    logged = client.get_logged_model(svm.outputs.model_outputs[0].model_id)
    assert logged.params == {"C": svm.data.params["C"]}
    assert "cv_mean" in {metric.key for metric in logged.metrics}
    settings = pd.read_csv(download_artifacts(f"{svm.info.artifact_uri}/settings.csv"))
    assert settings["C"].tolist() == [0.01, 0.1, 1, 10]
    assert int(client.get_model_version_by_alias("table-churn", "champion").version) == 1
    assert json.loads(Path("expectations/table-churn.json").read_text())["expectations"]


def test_the_stages_are_chained_in_prefect(here):
    from prefect.client.orchestration import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    run("iris", "--algorithms", "knn", "--name", "chained")
    with get_client(sync_client=True) as client:
        tasks = client.read_task_runs(flow_run_filter=FlowRunFilter(name={"like_": "chained"}))
    names = {task.id: task.name for task in tasks}
    links = {
        (names[source.id], task.name)
        for task in tasks
        for sources in task.task_inputs.values()
        for source in sources
    }
    chain = ["load", "prepare", "validate", "split", "normalize", "bag-of-words", "race"]
    chain += [
        "cross-validate knn",
        "train knn",
        "evaluate knn",
        "rank",
        "finish",
        "challenge",
        "register",
        "report",
    ]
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


def test_one_failure_spares_the_rest_and_all_failing_is_exit_1(here):
    words = (save(amounts()), "--target", "y", "--grid", "gd_batch.eta0=50", "--algorithms")
    result = run(*words, "gd_batch,gd_minibatch")
    assert line(result, "gd_batch")["status"] == "failed" and result["winner"] == "gd_minibatch"
    client = MlflowClient(result["tracking_uri"])
    losses = client.get_metric_history(line(result, "gd_minibatch")["run_id"], "loss")
    assert losses[-1].value == pytest.approx(line(result, "gd_minibatch")["train"]["mse"])
    reply = cli("run", *words, "gd_batch")
    assert reply.code == 1 and "gd_batch: the descent diverged" in reply.err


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
