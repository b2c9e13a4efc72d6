"""A run's workers and temporary files."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import joblib

from foldwise.errors import InputError
from foldwise.job import Job
from foldwise.runtime import processes
from foldwise.workers.local import LocalWorkers
from foldwise.workers.resumable import Workers
from foldwise.workspace import Workspace


@dataclass(frozen=True)
class Resources:
    workers: Workers
    scratch: Path
    started: float


# A command starts its workers before the flow, so that they boot while Prefect does.
prepared: ContextVar[Resources | None] = ContextVar("prepared", default=None)


def _workers(job: Job, scratch: Path) -> Workers:
    if job.cluster is None:
        cores = joblib.cpu_count()
        workers = LocalWorkers(min(job.workers or cores, 4 * cores), scratch)
        if job.algorithms != ("baseline",):
            workers.warm_up()
        return workers
    if find_spec("distributed") is None:
        raise InputError('--cluster needs Dask. Install "foldwise[dask]".')
    from foldwise.workers.cluster import DaskWorkers

    return DaskWorkers(job.cluster)


@contextmanager
def resources_for(job: Job, workspace: Workspace, started: float) -> Iterator[Resources]:
    for folder in workspace.scratch.glob("*"):
        if processes.is_abandoned(folder.name):
            shutil.rmtree(folder, ignore_errors=True)
    scratch = workspace.scratch / processes.owner()
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        with closing(_workers(job, scratch)) as workers:
            yield Resources(workers, scratch, started)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
