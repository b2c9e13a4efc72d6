"""Starts workers, locally or on Dask, and ends them."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import joblib

from foldwise.errors import InputError
from foldwise.job import Job
from foldwise.runtime import processes
from foldwise.workers.local import LocalWorkers
from foldwise.workers.resumable import Resumable, Workers
from foldwise.workers.work import Executor
from foldwise.workspace import Workspace

_MOST_FOR_A_CORE = 4


@contextmanager
def worker_pool(count: int | None = None, cluster: str | None = None) -> Iterator[Executor]:
    """Worker processes for `normalize(..., workers=)`, which end with the block.

    `count` is the number of local processes (default: one for each core). `cluster` is the address
    of a Dask scheduler to use instead.
    """
    with TemporaryDirectory() as folder, closing(_start(count, cluster, Path(folder))) as workers:
        yield Resumable(workers)


@contextmanager
def workers_for(job: Job, workspace: Workspace) -> Iterator[Workers]:
    """A job's workers. Their files are in the workspace, where a later run finds any left over."""
    for folder in workspace.scratch.glob("*"):
        if processes.is_abandoned(folder.name.partition(" ")[0]):
            shutil.rmtree(folder, ignore_errors=True)
    scratch = workspace.scratch / f"{processes.owner()} {uuid4().hex[:8]}"
    scratch.mkdir(parents=True)
    try:
        with closing(_start(job.workers, job.cluster, scratch)) as workers:
            if isinstance(workers, LocalWorkers) and job.algorithms != ("baseline",):
                workers.warm_up()
            yield workers
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _start(count: int | None, cluster: str | None, scratch: Path) -> Workers:
    if cluster is None:
        cores = joblib.cpu_count()
        return LocalWorkers(min(count or cores, _MOST_FOR_A_CORE * cores), scratch)
    if find_spec("distributed") is None:
        raise InputError('--cluster needs Dask. Install "foldwise[dask]".')
    from foldwise.workers.cluster import DaskWorkers

    return DaskWorkers(cluster)
