"""Small tables, and ways to run foldwise on them."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
from typer.testing import CliRunner

from foldwise import tasks
from foldwise.algorithms import HELPERS, algorithms_for, wants_all
from foldwise.cli.app import app
from foldwise.errors import FoldwiseError
from foldwise.evaluation.objective import metric_of
from foldwise.io.sources import read_source
from foldwise.python_jobs import job_for
from foldwise.runtime import processes
from foldwise.schema.preparing import prepare
from foldwise.search.preprocessing import normalize, ready_for
from foldwise.splitting.audit import audit
from foldwise.splitting.split import split_rows
from foldwise.workers.inline import Inline

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def customers(rows=300, seed=0, first_id=0):
    """A mixed table with a class `churn` and an amount `bill` that depend on the rest."""
    random = np.random.default_rng(seed)
    age, spend = random.integers(18, 80, rows), random.lognormal(6, 0.5, rows).round(2)
    plan = random.choice(["basic", "plus", "pro"], rows)
    risk = (age - 45) / 10 + 1.5 * (plan == "basic") + random.normal(0, 0.7, rows)
    days = np.datetime64("2024-01-01") + random.integers(0, 600, rows)
    return pd.DataFrame(
        {
            "id": np.arange(rows) + first_id + 1,
            "age": age,
            "spend": np.where(random.random(rows) < 0.05, np.nan, spend),
            "plan": plan,
            "joined": days.astype(str),
            "churn": np.where(risk > 0.5, "Yes", "No"),
        }
    )


def amounts(rows=300, seed=0, width=3, noise=0.5):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, width))).add_prefix("x")
    return frame.assign(y=3 * frame["x0"] - frame["x1"] + random.normal(0, noise, rows))


def noise(rows=300, seed=0, width=4):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, width))).add_prefix("x")
    return frame.assign(y=random.choice(["a", "b"], rows))


def save(frame, path="table.csv", **options):
    """As a file that was finished long ago, so that no run waits for it."""
    frame.to_csv(path, index=False, **options)
    os.utime(path, (0, 0))
    return str(path)


class Pickling(Inline):
    """Runs units of work in this process, through pickle as a worker would."""

    def run(self, calls, deadline=None):
        return pickle.loads(pickle.dumps(super().run(pickle.loads(pickle.dumps(calls)))))


def table_of(source, **options):
    return read_source(job_for(source, options))


def prepared(source, target="y", known=None, **options):
    job = job_for(source, {"target": target, **options})
    return prepare(read_source(job), job, known)


def audited(source, target="y", **options):
    job = job_for(source, {"target": target, **options})
    return audit(split_rows(prepare(read_source(job), job), job))


def said(notes):
    return " ".join(note.text for note in notes)


def finish(split, algorithms, job, workers=None):
    """The flow's learning stages, without Prefect."""
    folds = ready_for(normalize(split, job.scaling, workers or Pickling()), algorithms)
    metric = metric_of(split.data, job.metric, job.positive, job.miss_cost)
    singles = [one for one in algorithms if one.name != "blend"]
    entrants = tasks.race.fn(folds, singles, metric) if job.search == "race" else singles
    tunings = [tasks.cross_validate.fn(folds, one, metric=metric) for one in entrants]
    evaluated = [tasks.evaluate.fn(folds, tasks.train.fn(folds, one)) for one in tunings]
    if len(singles) < len(algorithms):
        helpers = list(HELPERS.values()) if wants_all(job) else []
        variants = tasks.variants.fn(folds, singles + helpers, metric)
        evaluated.append(tasks.blend.fn(folds, evaluated, variants))
    return tasks.rank.fn(folds, evaluated)


def served(frame, target="y", **options):
    """The model that a run would put into service."""
    return tasks.finish.fn(compare(frame, target, **options))


def contenders(source, target="y", **options):
    """The arguments of `finish`."""
    job = job_for(source, {"target": target, **options})
    split = audited(job)
    return split, algorithms_for(job, split.data.task), job


def entry_of(outcome, algorithm):
    return next(entry for entry in outcome.ranking.entries if entry.name == algorithm)


def compare(frame, target="y", **options):
    return finish(*contenders(frame, target, **options))


@dataclass
class Reply:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def cli(*words):
    """The command line in this process, which saves the imports."""
    result = CliRunner().invoke(app, list(map(str, words)))
    if isinstance(result.exception, FoldwiseError):
        return Reply(
            result.exception.exit_code, result.stdout, f"{result.stderr}{result.exception.message}"
        )
    if result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    return Reply(result.exit_code, result.stdout, result.stderr)


def run(source, *words):
    return cli("run", source, *words, "--json").json


def line(result, algorithm):
    return next(entry for entry in result["leaderboard"] if entry["algorithm"] == algorithm)


def scores(result):
    keys = ("algorithm", "status", "params", "cv_mean", "cv_std", "tied", "train", "test")
    return [{key: entry[key] for key in keys} for entry in result["leaderboard"]]


def alone():
    """The environment of a user who has no server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}


def shell(*words, program=BIN / "foldwise", **options):
    done = subprocess.run(
        [program, *map(str, words)], capture_output=True, encoding="utf-8", timeout=400, **options
    )
    return Reply(done.returncode, done.stdout, done.stderr)


@contextmanager
def background(*words, log, **options):
    """A process that is ended with all of its children. Its output goes to the file `log`."""
    with Path(log).open("w") as output:
        process = subprocess.Popen(list(map(str, words)), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        with suppress(psutil.Error):
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
            processes.end(family, patience=5)
        process.wait()


def eventually(condition, seconds=180):
    limit = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.1)
    return found


def all_gone(family):
    def gone(process):
        try:
            return not process.is_running() or process.status() == "zombie"
        except psutil.Error:
            return True

    return eventually(lambda: all(map(gone, family)), 40)


def deadly_sweep(*_):
    os._exit(1)


def with_mounts(script, **options):
    """Runs a shell script whose mounts nobody else sees. `$0` is foldwise."""
    return shell("-rm", "sh", "-c", script, BIN / "foldwise", program="unshare", **options)


needs_mounts = pytest.mark.skipif(
    not shutil.which("unshare") or with_mounts("mount -t tmpfs none /mnt").code != 0,
    reason="this system lets no test mount a file system of its own",
)


class Deployments:
    """Those of the `foldwise schedule` that writes to the file `log`."""

    def __init__(self, log):
        eventually(lambda: "Ctrl-C" in Path(log).read_text())
        self.url = re.search(r"Prefect: (\S+)", Path(log).read_text())[1] + "/api"

    def post(self, path, **body):
        def reply():
            found = httpx.post(f"{self.url}/{path}", json=body, trust_env=False, timeout=60)
            # Prefect answers 503 while SQLite is locked, and its own client then asks again.
            return found.status_code != httpx.codes.SERVICE_UNAVAILABLE and found

        return eventually(reply).raise_for_status().json()

    def deployment(self, name, flow="foldwise"):
        names = {"deployments": {"name": {"any_": [name]}}, "flows": {"name": {"any_": [flow]}}}
        return self.post("deployments/filter", **names)[0]

    def start(self, name, flow="foldwise", run_name=None):
        """What the Run button does."""
        named = {"name": run_name} if run_name else {}
        self.post(f"deployments/{self.deployment(name, flow)['id']}/create_flow_run", **named)

    def states(self, name, *kinds):
        runs = self.post("flow_runs/filter", deployments={"name": {"any_": [name]}})
        return [run["state"] for run in runs if run["state_type"] in kinds]


needs_browser = pytest.mark.skipif(
    not shutil.which("chromium"), reason="Debian's chromium is not installed"
)


@contextmanager
def browser_page(width, height):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": width, "height": height})


def report_of(source, target="y", **options):
    """The report's pictures by title, and its advice, without a server."""
    from foldwise.report import page
    from foldwise.report.blocks import Subject

    outcome = compare(source, target, **options)
    draw = page._Drawing(Subject(outcome, tasks.finish.fn(outcome)))
    sections, advice = page._sections(draw)
    assert draw.lost == []
    return {block.title: block for blocks in sections.values() for block in blocks}, advice
