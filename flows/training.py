"""The main job: from a table to compared, tracked and registered models."""

import os
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from prefect import unmapped
from prefect.futures import PrefectFuture, wait
from prefect.utilities.annotations import opaque

from foldwise import tasks
from foldwise.algorithms import HELPERS, algorithms_for, wants_all
from foldwise.algorithms.declaration import Algorithm
from foldwise.algorithms.simple import BLEND
from foldwise.errors import InputError
from foldwise.evaluation.entries import Entry
from foldwise.evaluation.objective import metric_of
from foldwise.io.table import Table
from foldwise.job import ColumnOptions, Job, SplitOptions
from foldwise.python_jobs import job_for
from foldwise.result import Result
from foldwise.runtime.flow_runs import described_flow, shown, whole
from foldwise.scoring.metrics import Metric
from foldwise.search.budget import Budget, waves
from foldwise.search.folds import Folds
from foldwise.summary import summary_of
from foldwise.tasks.bookkeeping import announce, failures_recorded, log_data
from foldwise.tasks.data import require
from foldwise.tracking.previous import fingerprint_of
from foldwise.tracking.reader import explained
from foldwise.tracking.recording import parent_run
from foldwise.tracking.registry import Registry
from foldwise.tracking.store import Store
from foldwise.validation.gate import Checked
from foldwise.validation.suite import Suite
from foldwise.workers.resumable import resuming
from foldwise.workers.start import Start, started
from foldwise.workspace import Workspace


@described_flow("foldwise")
def train(
    source: Any,
    *,
    workspace: str | os.PathLike[str] = ".",
    start: Any = None,
    **options: Any,
) -> Result:
    """Validates a table, compares the algorithms on it, and registers the winner.

    It takes the arguments of `foldwise.run`, but runs in the caller's process, as a flow or subflow
    on the caller's Prefect server. `start` is for commands, which set a run up while Prefect boots.
    """
    job = job_for(source, options).without_secrets()
    folder = Workspace.at(workspace)
    if start:
        return with_result(run_stages(job, folder, start))
    with started(job, folder) as start:
        return with_result(run_stages(job, folder, start))


def with_result(result: Result) -> Result:
    """Ends a flow so that Prefect's UI shows its verdict and leaderboard."""
    return shown(result, f"{result.verdict[0]} {result.service[0]}", summary_of(result))


def run_stages(job: Job, workspace: Workspace, start: Start) -> Result:
    """The stages, in order."""
    # Closing the workers frees any task that still waits for them.
    with explained(), closing(start.workers):
        store = Store(workspace)
        registry = Registry(store, job.name)
        table = tasks.load(job, unattended=start.unattended, earlier=whole(start.table))
        loaded = time.monotonic()
        with failures_recorded(store, job):
            data = _through_the_gate(table, job, workspace, start)
        metric = metric_of(data, job.metric, job.positive, job.miss_cost)
        algorithms = algorithms_for(job, data.task)
        digest = data.digest()
        fingerprint = fingerprint_of(job, digest, [one.digest for one in algorithms if one.is_own])
        if not (job.force or job.relearn) and (
            result := tasks.previous_result(registry, fingerprint)
        ):
            return replace(result, seconds={"total": round(start.elapsed(), 3), "search": 0.0})
        parts = tasks.split(whole(data), **job.options(SplitOptions))
        announce(parts, metric, algorithms)

        cache = workspace.cache(job.name)
        with parent_run(store, job) as run, resuming(start.workers, cache, fingerprint) as workers:
            suite = workspace.suite(job.name)
            validation = tasks.accept(whole(parts), suite, workspace.accepted_rows(job.name))
            run = log_data(run, job, parts, digest)

            search_started = time.monotonic()
            budget = Budget(job.budget, loaded) if job.budget else None
            folds = tasks.normalize(whole(parts), job.scaling, workers, budget)
            folds = tasks.bag_of_words(whole(folds), _each(algorithms))
            pending, search_ended = _compare(folds, algorithms, metric, job)
            keys = sorted({key for one in algorithms for key in one.grid(folds.problem)})
            names = [one.name for one in algorithms if not one.reason_to_skip(folds.problem)]
            recorded = [tasks.record(run, whole(parts), whole(one), keys, names) for one in pending]
            outcome = tasks.rank(whole(folds), _each(pending))

            served = tasks.finish(whole(outcome))
            winner = (whole(outcome), whole(served))
            challenged = tasks.challenge(*winner, whole(registry.load_champion()), job)
            registered = tasks.register(run, job, fingerprint, *winner, recorded, challenged)
            seconds = {
                "total": start.elapsed(),
                "search": search_ended - search_started,
                "reading": loaded - start.time,
            }
            result = tasks.report(
                run, job.name, whole(outcome), validation, recorded, whole(registered), seconds
            )
            # A run that had no time to try anything is worth repeating.
            run.finish("none" if outcome.ranking.out_of_time else fingerprint)
            return result


def _through_the_gate(table: Table, job: Job, workspace: Workspace, start: Start) -> Checked:
    """Types the table as the job's suite says, and holds it to that suite."""
    suite = workspace.suite_in_force(job.name, job.relearn)
    known = Suite.load(suite).schema if suite else None
    accepted_rows = workspace.accepted_rows(job.name)
    try:
        data = tasks.prepare(
            whole(table),
            known=whole(known),
            earlier=whole(start.data),
            **job.options(ColumnOptions),
        )
    except InputError:
        # Where the job has worked before, broken data is the likelier cause.
        if suite:
            require(table, suite, job.ignore, accepted_rows)
        raise
    return tasks.validate(whole(data), suite, accepted_rows)


def _compare(
    folds: Folds, algorithms: Sequence[Algorithm], metric: Metric, job: Job
) -> tuple[list[PrefectFuture[Entry]], float]:
    """Tunes, trains and evaluates. Returns the entries to come, and when the search ended."""
    is_blended = any(one.name == BLEND.name for one in algorithms)
    algorithms = [one for one in algorithms if one.name != BLEND.name]
    if job.budget:
        groups: Sequence[Sequence[Any]] = waves(algorithms)
    elif job.search == "race":
        groups = [tasks.race(whole(folds), _each(algorithms), metric)]
    else:
        groups = [algorithms]
    shared: Any = unmapped(opaque(folds))
    options: Any = {"metric": unmapped(metric), "search": unmapped(job.search)}
    entries: list[PrefectFuture[Entry]] = []
    for group in groups:
        wait(entries)
        tunings = tasks.cross_validate.map(shared, _each(group), **options)
        if not job.budget:
            wait(tunings)  # under a budget, each is trained as soon as it is tuned
        entries += tasks.evaluate.map(shared, _each(tasks.train.map(shared, _each(tunings))))
        tunings.result()
    search_ended = time.monotonic()
    if is_blended:
        helpers = list(HELPERS.values()) if wants_all(job) else []
        variants = tasks.variants.submit(whole(folds), _each(algorithms + helpers), metric)
        entries.append(tasks.blend.submit(whole(folds), _each(entries), whole(variants)))
    return entries, search_ended


def _each(values: Sequence[Any]) -> Any:
    return [whole(value) for value in values]
