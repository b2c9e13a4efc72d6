"""Real processes, really stopped."""

import signal
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient
from support import (
    BIN,
    all_gone,
    alone,
    amounts,
    background,
    cli,
    eventually,
    needs_mounts,
    run,
    save,
    scores,
    shell,
    with_mounts,
)

from foldwise.workspace import replacing

QUICK = ("--target", "y", "--name", "job", "--algorithms", "ridge")


SLOW = (
    *QUICK,
    "--algorithms",
    "extra_trees",
    "--grid",
    "extra_trees.n_estimators=60",
    "--search",
    "exhaustive",
)


def statuses(folder):
    client = MlflowClient(f"sqlite:///{folder}/mlruns/mlflow.db")
    return {one.info.status for one in client.search_runs(["1"])}


def cached():
    return {file: file.stat().st_mtime_ns for file in Path(".foldwise/cache").glob("*/*/*")}


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory, prefect):
    folder = tmp_path_factory.mktemp("whole")
    return scores(run(save(amounts(1500), folder / "table.csv"), *SLOW, "--workspace", folder))


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name
)
def test_a_stopped_run_loses_nothing_and_resumes(here, uninterrupted, stop):
    run(save(amounts(1500)), *QUICK)
    answers = cli("predict", "job", "table.csv").out
    with background(BIN / "foldwise", "run", "table.csv", *SLOW, log="log", env=alone()) as process:
        eventually(lambda: len(cached()) >= 8)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert process.wait(60) in (128 + stop, -signal.SIGKILL)
    assert len(family) >= 2 and all_gone(family)
    assert "Traceback" not in Path("log").read_text()
    assert cli("predict", "job", "table.csv").out == answers
    assert "KILLED" in statuses(here) and "RUNNING" not in statuses(here)

    finished, rewritten = cached(), set()
    with ThreadPoolExecutor() as threads:
        words = ("run", "table.csv", *SLOW, "--json")
        # Only after a kill is anything left for the workspace's own server to tidy up.
        resume = partial(shell, env=alone()) if stop == signal.SIGKILL else cli
        again = threads.submit(resume, *words)
        while not again.done():
            with suppress(FileNotFoundError):
                rewritten |= {
                    file for file, stamp in cached().items() if stamp != finished.get(file, stamp)
                }
            time.sleep(0.2)
    assert len(rewritten) <= 1  # one may have been cut short
    assert "Resuming" in again.result().err
    assert scores(again.result().json) == uninterrupted
    assert cached() == {} and list(Path(".foldwise/scratch").iterdir()) == []
    with closing(sqlite3.connect(".foldwise/prefect/prefect.db")) as database:
        for table in ("flow_run", "task_run"):
            assert ("RUNNING",) not in database.execute(
                f"SELECT state_type FROM {table}"
            ).fetchall()


@needs_mounts
def test_a_full_disk_is_named_and_the_champion_lives(here):
    run(save(amounts(1500)), *QUICK, "--workspace", "first")
    answers = cli("predict", "job", "table.csv", "--workspace", "first").out
    script = (
        "mkdir small && mount -t tmpfs -o size=12m none small && cp -r first/. small; "
        f"$0 run table.csv {' '.join(SLOW)} --workspace small > log 2>&1; echo $? >> log; "
        "$0 predict job table.csv --workspace small"
    )
    assert with_mounts(script).out == answers
    *_, error, code = Path("log").read_text().splitlines()
    assert code == "1" and error.startswith(f"Error: The disk that holds {here / 'small'} is full")


def test_a_killed_writers_draft_is_cleared_away(folder):
    script = (
        "import os, pathlib, foldwise.workspace as w\n"
        "with w.replacing(pathlib.Path('a')) as draft: draft.touch(); os._exit(1)"
    )
    shell("-c", script, program=sys.executable)
    assert len(list(folder.iterdir())) == 1
    with replacing(Path("b")) as draft:
        draft.touch()
    assert [path.name for path in folder.iterdir()] == ["b"]


def test_runs_started_together_in_a_fresh_workspace_all_succeed(folder):
    save(amounts())
    Path(".env").write_text(
        f"PREFECT_API_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{folder}/other.db"
    )
    with ThreadPoolExecutor() as threads:
        words = [("run", "table.csv", *QUICK, "--name", name, "--json") for name in "aab"]
        replies = list(threads.map(lambda command: shell(*command, env=alone()), words))
    assert sorted(reply.json["status"] for reply in replies) == ["trained", "trained", "unchanged"]
    assert not Path("other.db").exists()  # another project's, which the folder's .env names


def test_a_file_that_is_still_growing_is_read_once_it_is_whole(here):
    lines = amounts(200).to_csv(index=False).splitlines(keepends=True)

    def write():
        with Path("table.csv").open("a", buffering=1) as file:
            for start in range(100, 201, 10):
                time.sleep(0.5)
                file.writelines(lines[start : start + 10])

    Path("table.csv").write_text("".join(lines[:100]))
    (writer := threading.Thread(target=write)).start()
    assert run("table.csv", *QUICK)["rows"]["read"] == 200
    writer.join()
