"""PostgreSQL, an MLflow server on it, and a Prefect server: all real, all on loopback."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import psutil
import pytest
import sqlalchemy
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

from foldwise.runtime import processes

PASSWORD = "tr0ub4dor@Pa55/word"
WORDS = ("--target", "churn", "--name", "shared", "--algorithms", "logistic_ovr,decision_tree")
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


@pytest.fixture(scope="module")
def postgres():
    """A function from a database's name to its URL."""
    if POSTGRES is None:
        pytest.skip("Debian's postgresql is not installed")
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    user, port = ({"user": "postgres"} if os.geteuid() == 0 else {}), processes.free_port()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        (folder := Path(name)).joinpath("password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "postgres")
        setup = [
            "-D",
            folder / "data",
            "-U",
            "team",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(
            [POSTGRES / "initdb", *setup, "--pwfile", folder / "password"],
            check=True,
            cwd=folder,
            **user,
        )
        options = ("-D", folder / "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F")
        stack.enter_context(
            background(POSTGRES / "postgres", *options, log=folder / "log", cwd=folder, **user)
        )
        eventually(lambda: "ready to accept" in (folder / "log").read_text())

        def url(database, password=PASSWORD):
            return f"postgresql://team:{quote(password, safe='')}@127.0.0.1:{port}/{database}"

        with engine(url("postgres")).connect() as connection:
            connection.exec_driver_sql("CREATE DATABASE mlflow")
            connection.exec_driver_sql("CREATE SEQUENCE counter")
            customers(600).to_sql("people", connection, index=False)
        yield url


def engine(url):
    url = url.replace("postgresql:", "postgresql+psycopg:")
    return sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )


class Servers:
    def __init__(self, folder, postgres):
        self.folder, self.running = folder, ExitStack()
        ports = [processes.free_port() for _ in range(2)]
        self.urls = {
            "MLFLOW_TRACKING_URI": f"http://127.0.0.1:{ports[0]}",
            "PREFECT_API_URL": f"http://127.0.0.1:{ports[1]}/api",
        }
        store = postgres("mlflow").replace("postgresql:", "postgresql+psycopg:")
        self.commands = {
            "mlflow": (
                "server",
                "--backend-store-uri",
                store,
                "--artifacts-destination",
                folder / "artifacts",
                "--workers",
                1,
                "--port",
                ports[0],
            ),
            "prefect": ("server", "start", "--no-ui", "--port", ports[1]),
        }

    def start(self):
        environment = alone() | {
            "PREFECT_HOME": str(self.folder / "prefect"),
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        }
        environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
        for name, words in self.commands.items():
            options = {"log": self.folder / f"{name}.out", "cwd": self.folder, "env": environment}
            self.running.enter_context(
                background(BIN / name, *words, "--host", "127.0.0.1", **options)
            )
        eventually(lambda: all(map(processes.answers, self.urls.values())))


@pytest.fixture(scope="module")
def servers(tmp_path_factory, postgres):
    servers = Servers(tmp_path_factory.mktemp("servers"), postgres)
    with servers.running:
        servers.start()
        yield servers


def test_a_query_runs_into_the_shared_servers_and_leaves_no_password(here, postgres, servers):
    environment, url = alone() | servers.urls, postgres("postgres")
    first = shell(
        "run",
        url,
        "--query",
        "SELECT * FROM people",
        *WORDS,
        "--workspace",
        "one",
        "--json",
        env=environment,
    )
    assert first.json["rows"]["read"] == 600
    assert first.json["tracking_uri"] == servers.urls["MLFLOW_TRACKING_URI"]
    assert not Path("one/mlruns/mlflow.db").exists() and not Path("one/.foldwise/prefect").exists()

    def second(*words):
        return shell(*words, "--workspace", "two", "--json", env=environment | {"PEOPLE": url})

    Path("job.toml").write_text('data = "${PEOPLE}"\nquery = "SELECT * FROM people"')
    replies = [
        second("predict", "shared", save(customers(5, seed=3), "new.csv")),
        second("validate", "shared", "new.csv"),
        second("run", "job.toml", *WORDS),
        second("run", "job.toml", *WORDS, "--force"),
    ]
    assert len(replies[0].json) == 5 and replies[1].json["success"]
    assert replies[2].json["status"] == "unchanged" and Path(replies[2].json["report"]).exists()
    replies += [second("prune", "shared", "--keep", 1)]
    assert (replies[3].json["champion"], replies[4].json["versions"]) == (2, [1])
    replies += [second("run", postgres("postgres", PASSWORD + "x"), "--query", "SELECT 1")]
    assert replies[-1].code == 2 and "authentication failed" in replies[-1].err

    dump = subprocess.run(
        [POSTGRES / "pg_dump", postgres("mlflow")], capture_output=True, check=True
    ).stdout
    files = [file for root in (here, servers.folder) for file in root.rglob("*") if file.is_file()]
    stored = [dump, *(file.read_bytes() for file in files if file.suffix != ".out")]
    stored += [(reply.out + reply.err).encode() for reply in (first, *replies)]
    assert b"logistic_ovr" in dump and any(file.name == "prefect.db" for file in files)
    assert not any(b"tr0ub4dor" in content for content in stored)


def test_an_outage_in_mid_run_loses_no_finished_work(here, servers):
    words = (
        "run",
        save(customers(1500)),
        *WORDS,
        "--name",
        "outage",
        "--algorithms",
        "extra_trees",
        "--search",
        "exhaustive",
        "--json",
    )
    with ThreadPoolExecutor() as threads:
        running = threads.submit(shell, *words, env=alone() | servers.urls)
        eventually(lambda: len(list(here.glob(".foldwise/cache/*/*/*"))) >= 5)
        servers.running.close()
        servers.start()
    assert scores(running.result().json) == scores(run(*words[1:-1], "--workspace", "local"))


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_URI", "PREFECT_API_URL"])
def test_a_server_that_is_down_is_a_clear_error(here, monkeypatch, variable):
    monkeypatch.setenv(variable, f"http://me:tr0ub4dor@127.0.0.1:{processes.free_port()}")
    reply = cli("run", "iris")
    assert reply.code == 1 and variable in reply.err and "tr0ub4dor" not in reply.err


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


def test_a_job_trains_and_scores_from_postgres_to_postgres_and_survives_a_kill(folder, postgres):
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
    logged = MlflowClient(f"sqlite:///{folder}/mlruns/mlflow.db").get_run(batch["run_id"]).data
    assert (logged.metrics["rows"], logged.params["version"], batch["drifted"]) == (12_000, "1", [])
    assert logged.metrics["share_Yes"] + logged.metrics["share_No"] == pytest.approx(1)
    assert 0.8 < logged.metrics["expected_f1_macro"] < 0.95
    assert not any(
        b"tr0ub4dor" in file.read_bytes() for file in folder.rglob("*") if file.is_file()
    )


def test_a_wrong_password_for_mlflows_database_is_tried_once(folder, postgres, monkeypatch):
    tried = []
    url = postgres("mlflow", "wrong").replace("postgresql:", "postgresql+psycopg:")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)

    def count(*_):
        tried.append(1)

    sqlalchemy.event.listen(sqlalchemy.Engine, "do_connect", count)
    reply = cli("models", "any")
    sqlalchemy.event.remove(sqlalchemy.Engine, "do_connect", count)
    assert (reply.code, len(tried)) == (1, 1) and "authentication failed" in reply.err
