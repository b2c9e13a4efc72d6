"""A real Dask scheduler, and two workers in folders of their own."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest
from support import (
    BIN,
    ROOT,
    alone,
    amounts,
    background,
    cli,
    contenders,
    customers,
    deadly_sweep,
    eventually,
    finish,
    run,
    save,
    scores,
)

from foldwise.runtime import processes
from foldwise.workers.resumable import Resumable

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")
WORDS = ("--target", "churn", "--algorithms", "logistic_ovr,svm_linear,knn,svm_rbf,extra_trees")


def start(stack, folder, workers, **environment):
    address = f"tcp://127.0.0.1:{processes.free_port()}"
    # Dask serves a status page even without its dashboard, so that needs an address too.
    quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    commands = [
        ("scheduler", "--port", address.rsplit(":")[-1]),
        *[("worker", address, "--nthreads", 1)] * workers,
    ]
    for number, command in enumerate(commands):
        (own := folder / f"node{number}").mkdir()
        options = {
            "cwd": own,
            "env": alone() | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"} | environment,
        }
        stack.enter_context(background(BIN / "dask", *command, *quiet, log=own / "log", **options))
    client = stack.enter_context(distributed.Client(address, timeout=120, set_as_default=False))
    client.wait_for_workers(workers, timeout=120)
    return address, client


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield start(stack, tmp_path_factory.mktemp("dask"), 2, PYTHONPATH=str(ROOT / "tests"))


def test_the_leaderboard_equals_the_local_one_even_if_a_worker_dies(here, cluster):
    address, client = cluster
    local = run(save(customers(1500)), *WORDS)
    assert scores(run("table.csv", *WORDS, "--force", "--cluster", address)) == scores(local)
    victim = next(iter(client.run(os.getpid).values()))

    def kill_in_mid_run():
        eventually(lambda: len(list(here.glob(".foldwise/cache/*/*/*"))) >= 5)
        os.kill(victim, 9)

    with ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_in_mid_run)
        assert scores(run("table.csv", *WORDS, "--force", "--cluster", address)) == scores(local)
        killing.result()
    client.wait_for_workers(2, timeout=120)
    assert victim not in client.run(os.getpid).values()
    left = client.run(
        lambda dask_worker: [name for name in dask_worker.plugins if "foldwise" in name]
    )
    assert list(left.values()) == [[], []]
    servers = client.run(lambda: {"mlflow", "prefect"} & set(__import__("sys").modules))
    assert list(servers.values()) == [set(), set()]


def test_a_fit_that_keeps_killing_workers_fails_only_its_algorithm(cluster):
    from foldwise.workers.cluster import DaskWorkers

    with closing(DaskWorkers(cluster[0])) as workers:
        split, (baseline, linear, ridge), job = contenders(
            amounts(), algorithms=["linear_regression", "ridge"], folds=2
        )
        deadly = replace(linear, sweep=deadly_sweep)
        outcome = finish(split, [baseline, deadly, ridge], job, Resumable(workers))
    found = {entry.name: entry.status for entry in outcome.ranking.entries}
    assert found == {"ridge": "ok", "baseline": "ok", "linear_regression": "failed"}
    assert "killing its worker" in outcome.ranking.entries[-1].reason


def test_an_unreachable_scheduler_is_a_clear_error(here):
    reply = cli("run", "iris", "--cluster", f"tcp://127.0.0.1:{processes.free_port()}")
    assert reply.code == 1 and "No Dask scheduler answers" in reply.err


def test_workers_with_another_foldwise_are_refused(here):
    shutil.copytree(ROOT / "foldwise", here / "other" / "foldwise")
    with Path("other/foldwise/errors.py").open("a") as file:
        file.write("# another version\n")
    with ExitStack() as stack:
        address, _ = start(stack, here, 1, PYTHONPATH=str(here / "other"))
        reply = cli("run", "iris", "--cluster", address)
    assert reply.code == 1 and "other versions: foldwise" in reply.err
