import json
import os
from pathlib import Path

import httpx
from mlflow import MlflowClient
from support import BIN, amounts, background, cli, customers, eventually, run, save

from foldwise.runtime import processes

CHURN = ("--target", "churn", "--name", "job", "--algorithms", "logistic_ovr")
AMOUNT = ("--target", "y", "--name", "job", "--algorithms", "linear_regression")


def outcome(result):
    return result["version"], result["champion"]


def said(result):
    return " ".join(result["service"])


def test_a_rollback_holds_until_the_next_promote_and_prune_spares_it(here):
    table = save(customers())
    assert outcome(run(table, *CHURN, "--no-promote")) == (1, None)
    assert "no champion yet" in cli("predict", "job", table).err
    assert outcome(run(table, *CHURN)) == (2, 2)
    assert cli("promote", "job", 1, "--json").json["held"]
    for result in (run(table, *CHURN, "--force"), run(table, *CHURN)):
        assert outcome(result) == (3, 1) and "rolled back" in said(result)

    before = set(here.rglob("model.pkl"))
    assert cli("prune", "job", "--keep", 1, "--dry-run", "--json").json["versions"] == [2]
    assert set(here.rglob("model.pkl")) == before
    assert cli("prune", "job", "--keep", 1).code == 0
    assert len(list(here.rglob("model.pkl"))) == len(before) - 3
    assert [(v["version"], v["champion"]) for v in cli("models", "job", "--json").json] == [
        (1, True),
        (3, False),
    ]
    assert len(cli("predict", "job", table, "--json").json) == 300

    assert not cli("promote", "job", 3, "--json").json["held"]
    assert outcome(run(table, *CHURN, "--force")) == (4, 4)


def test_retraining_outlives_a_damaged_or_deleted_champion(here):
    result = run(save(amounts()), *AMOUNT)
    client = MlflowClient(result["tracking_uri"], result["tracking_uri"])
    for file in here.rglob("model.pkl"):
        file.write_bytes(b"damaged")
    result = run("table.csv", *AMOUNT, "--force")
    assert outcome(result) == (2, 2) and "Version 1 can't be loaded" in said(result)
    assert result["decision"]["rows"] == 300

    client.delete_logged_model(
        json.loads(client.get_model_version("job", "2").tags["foldwise.card"])["model_id"]
    )
    client.delete_experiment(client.get_experiment_by_name("job").experiment_id)
    result = run("table.csv", *AMOUNT)
    assert outcome(result) == (3, 3) and "deleted in MLflow" in said(result)

    # A run that was cut off just after registering leaves its version to the next.
    client.set_terminated(result["run_id"], "KILLED")
    assert outcome(run("table.csv", *AMOUNT, "--force")) == (3, 3)


def test_promote_makes_a_version_of_a_simpler_algorithm(here):
    words = (
        "--target",
        "churn",
        "--name",
        "job",
        "--algorithms",
        "svm_linear,knn,perceptron,blend",
    )
    result = run(save(customers()), *words)
    simple = [name for name in ("svm_linear", "knn", "perceptron") if name != result["winner"]]
    new = save(customers(100, seed=1), "new.csv")
    for name, rows in zip(simple, (300, 240), strict=False):
        assert cli("promote", "job", "--algorithm", name).code == 0
        version = cli("models", "job", "--json").json[-1]
        assert (version["algorithm"], version["champion"]) == (name, True)
        assert version["fitted_rows"] == rows
        assert cli("score", "job", new, "--json").json["metrics"]["log_loss"] < 0.6
        Path("table.csv").unlink(missing_ok=True)
    assert 'Did you mean "knn"' in cli("promote", "job", "--algorithm", "knnn").err
    assert cli("promote", "job").code == 2


def test_mlflow_serves_the_champion_with_the_same_answers(here):
    result = run(save(customers()), *CHURN)
    rows = customers(40, seed=5).drop(columns="churn")
    rows.loc[0, ["spend", "plan"]] = None
    expected = [
        row["prediction"] for row in cli("predict", "job", save(rows, "new.csv"), "--json").json
    ]
    port = processes.free_port()
    environment = {**os.environ, "MLFLOW_TRACKING_URI": result["tracking_uri"]}
    environment["PATH"] = f"{BIN}{os.pathsep}{environment['PATH']}"
    command = (
        "models",
        "serve",
        "-m",
        "models:/job@champion",
        "--env-manager",
        "local",
        "-p",
        port,
    )
    with background(BIN / "mlflow", *command, log="serve.log", env=environment):
        eventually(lambda: processes.answers(f"http://127.0.0.1:{port}"))
        records = json.loads(rows.to_json(orient="records"))
        for count in (40, 1):
            body = {"dataframe_records": records[:count]}
            reply = httpx.post(
                f"http://127.0.0.1:{port}/invocations", json=body, timeout=120, trust_env=False
            )
            assert reply.json() == {"predictions": expected[:count]}
        body["params"] = {"probabilities": True}
        address = f"http://127.0.0.1:{port}/invocations"
        (row,) = httpx.post(address, json=body, timeout=120, trust_env=False).json()["predictions"]
        assert list(row) == ["prediction", "probability_No", "probability_Yes"]
