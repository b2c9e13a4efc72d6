"""PostgreSQL, an MLflow server on it, and a Prefect server: all real, all on loopback."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
import sqlalchemy
from databases import PASSWORD, POSTGRES
from support import (
    BIN,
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

WORDS = ("--target", "churn", "--name", "shared", "--algorithms", "logistic_ovr,decision_tree")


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


def test_a_query_runs_into_the_shared_servers_and_leaves_no_password(
    here, postgres, servers, monkeypatch
):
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
    assert first.json["link"].startswith(servers.urls["MLFLOW_TRACKING_URI"])
    assert not Path("one/mlruns/mlflow.db").exists() and not Path("one/.foldwise/prefect").exists()

    monkeypatch.setenv("MLFLOW_TRACKING_URI", servers.urls["MLFLOW_TRACKING_URI"])
    monkeypatch.setenv("PEOPLE", url)

    def second(*words):
        return cli(*words, "--workspace", "two", "--json")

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
        save(customers(600)),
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
