import json
import os

import httpx
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from support import BIN, amounts, background, cli, customers, eventually, run, save

from foldwise.runtime import processes

CHURN = ("--target", "churn", "--name", "job", "--algorithms", "logistic_ovr")
AMOUNT = ("--target", "y", "--name", "job", "--algorithms", "linear_regression")
STUMP = (
    "--target",
    "y",
    "--name",
    "job",
    "--algorithms",
    "decision_tree",
    "--grid",
    "decision_tree.max_depth=1",
)


def outcome(result):
    return result["version"], result["champion"]


def said(result):
    return " ".join(result["service"])


@pytest.mark.parametrize(("frame", "words"), [(customers(400), CHURN), (amounts(400), AMOUNT)])
def test_a_scrambled_target_is_not_promoted(here, frame, words):
    run(save(frame), *words)
    scrambled = frame.assign(**{words[1]: np.random.default_rng(0).permutation(frame[words[1]])})
    result = run(save(scrambled), *words)
    assert outcome(result) == (2, 1)
    assert "doesn't beat the baseline" in said(result)


def test_a_worse_model_loses_unless_the_purpose_changed(here):
    frame = amounts(1000)
    run(save(frame), *AMOUNT)
    worse = run("table.csv", *STUMP, "--seed", 1)
    assert outcome(worse) == (2, 1) and "significantly worse" in said(worse)
    first_parts, parts = (
        pd.read_csv(one)["part"]
        for one in sorted(here.rglob("reports/*/*/split.csv"), key=os.path.getmtime)
    )
    assert f"on the {((first_parts == 'test') & (parts == 'test')).sum()} rows" in said(worse)
    assert outcome(run("table.csv", *AMOUNT, "--ignore", "x1")) == (3, 3)
    unjudged = run("table.csv", *STUMP, "--ignore", "x1", "--test-size", 0)
    assert outcome(unjudged) == (4, 4) and "no contest was possible" in said(unjudged)


def test_a_corrected_cell_does_not_make_an_old_row_new(here):
    frame = customers(300)
    run(save(frame), *CHURN, "--test-size", 0)
    result = run(save(frame.assign(spend=frame["spend"] + 0.01, age=frame["age"] + 1)), *CHURN)
    assert "0 rows are new to both" in said(result)
    assert "added" not in said(result)


def test_the_champion_is_watched_on_added_rows(here):
    first, later = amounts(400), amounts(100, seed=1)
    run(save(first), *AMOUNT)
    result = run(save(pd.concat([first, later.assign(y=later["y"] + later["x2"])])), *AMOUNT)
    (note,) = [note for note in result["notes"] if "added since" in note and "Drift" not in note]
    assert "100 rows" in note and "worse than its interval" in note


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
    assert len(list(here.rglob("model.pkl"))) == len(before) - 2
    assert [(v["version"], v["champion"]) for v in cli("models", "job", "--json").json] == [
        (1, True),
        (3, False),
    ]
    assert len(cli("predict", "job", table, "--json").json) == 300

    assert not cli("promote", "job", 3, "--json").json["held"]
    assert outcome(run(table, *CHURN, "--force")) == (4, 4)


def test_with_time_the_model_in_service_has_seen_the_latest_rows(here):
    days = (np.datetime64("2024-01-01") + np.arange(300)).astype(str)
    frame = amounts().assign(day=days, y=lambda f: f["y"] + 50 * (f.index >= 250))
    result = run(
        save(frame),
        "--target",
        "y",
        "--name",
        "job",
        "--algorithms",
        "decision_tree",
        "--time",
        "day",
    )
    assert result["leaderboard"][0]["test"]["rmse"] > 40
    assert cli("models", "job", "--json").json[0]["refitted"]
    rows = cli("predict", "job", save(frame.tail(20), "new.csv"), "--json").json
    assert np.mean([abs(row["prediction"] - float(row["y"])) for row in rows]) < 5
    version = MlflowClient(registry_uri=result["tracking_uri"]).get_model_version("job", "1")
    assert version.tags["fit"] == "refitted on all rows"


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
