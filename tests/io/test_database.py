"""Tables from SQLite and PostgreSQL, and predictions back into one."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import psutil
import pytest
import sqlalchemy
from databases import engine
from mlflow import MlflowClient
from support import (
    BIN,
    Deployments,
    alone,
    background,
    cli,
    customers,
    eventually,
    run,
    save,
    scores,
    shell,
)

from foldwise.io.database import read_query

WORDS = ("--target", "churn", "--name", "shared", "--algorithms", "logistic_ovr,decision_tree")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM people",
        "SELECT 1; COMMIT; DROP TABLE people",
        "WITH gone AS (DELETE FROM people RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM people",
        "SELECT nextval('counter') AS churn",
    ],
)
def test_a_query_cannot_change_postgres(folder, postgres, query):
    assert cli("run", postgres("postgres"), "--query", query, *WORDS).code == 2
    database = engine(postgres("postgres"))
    assert sqlalchemy.inspect(database).get_table_names() == ["people"]
    facts = pd.read_sql("SELECT count(*), (SELECT is_called FROM counter) FROM people", database)
    assert facts.iloc[0].tolist() == [600, False]


def test_a_union_is_one_query(folder, postgres):
    query = "(SELECT age FROM people LIMIT 3) UNION ALL (SELECT 1 AS age)"
    assert len(read_query(postgres("postgres"), query).cells) == 4


def test_sqlite_gives_the_same_leaderboard_as_the_file(here):
    with closing(sqlite3.connect("shop.db")) as database:
        customers().to_sql("people", database, index=False)
    query = "WITH data AS (SELECT * FROM people) SELECT * FROM data WHERE ':x' LIKE '%'"
    words = (*WORDS[:-1], "logistic_ovr", "--force")
    stored = run("sqlite:///shop.db?timeout=77777", "--query", query, *words)
    assert scores(stored) == scores(run(save(customers()), *words))
    assert not any(b"=77777" in file.read_bytes() for file in here.rglob("*") if file.is_file())
    assert cli("run", "sqlite:///shops.db", "--query", query, *WORDS).code == 2
    assert not Path("shops.db").exists()


JOB = """
name = "nightly"
data = "${SHOP_URL}"
query = "SELECT * FROM people"
target = "churn"
algorithms = ["logistic_ovr"]
cron = "0 3 1 1 *"

[predict]
data = "${SHOP_URL}"
query = "SELECT people.*, n FROM people, generate_series(1, 20) AS n"
out = "${SHOP_URL}"
table = "scores"
keep = ["id", "n"]
cron = "0 6 1 1 *"
"""


def test_a_job_trains_and_scores_from_postgres_to_postgres_and_survives_a_kill(here, postgres):
    with engine(postgres("postgres")).connect() as connection:
        connection.exec_driver_sql("CREATE DATABASE shop")
    database = engine(postgres("shop"))
    customers(600).to_sql("people", database, index=False)
    Path("job.toml").write_text(JOB)
    environment = alone() | {"SHOP_URL": postgres("shop")}

    def ask(query):
        return pd.read_sql(query, database).iloc[0].tolist()

    with database.connect() as connection:
        # Yesterday's scores, and a trigger that holds the writer up in the middle of today's.
        connection.exec_driver_sql(
            "CREATE TABLE scores AS SELECT -1::bigint AS id, 0::bigint AS n, 'old' AS prediction;"
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS "
            "'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';"
            "CREATE TRIGGER stall BEFORE INSERT ON scores FOR EACH ROW "
            "WHEN (NEW.id = 300 AND NEW.n = 10) "
            "EXECUTE FUNCTION stall(); SELECT pg_advisory_lock(7)"
        )
        with background(
            BIN / "foldwise", "schedule", "job.toml", log="log", env=environment
        ) as process:
            api = Deployments("log")
            api.start("nightly")
            eventually(lambda: api.states("nightly", "COMPLETED"))
            api.start("nightly", "foldwise-predict")
            eventually(lambda: ask("SELECT count(*) FROM pg_locks WHERE NOT granted")[0])
            family = psutil.Process(process.pid).children(recursive=True)
            for one in (*family, process):
                one.kill()
    assert ask("SELECT count(*), min(prediction) FROM scores") == [1, "old"]

    batch = shell("predict", "job.toml", "--json", env=environment).json
    assert ask("SELECT count(*), count(DISTINCT (id, n)), min(id) FROM scores") == [
        12_000,
        12_000,
        1,
    ]
    logged = MlflowClient(f"sqlite:///{here}/mlruns/mlflow.db").get_run(batch["run_id"]).data
    assert (logged.metrics["rows"], logged.params["version"], batch["drifted"]) == (12_000, "1", [])
    assert logged.metrics["share_Yes"] + logged.metrics["share_No"] == pytest.approx(1)
    assert 0.8 < logged.metrics["expected_f1_macro"] < 0.95
    assert not any(b"tr0ub4dor" in file.read_bytes() for file in here.rglob("*") if file.is_file())
