"""What a run holds from its start: the job's lock, its workers, and whatever was read already."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from filelock import Timeout

from foldwise.io.table import Table
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.runtime.disk import full_disk_named
from foldwise.schema.dataset import Dataset
from foldwise.workers.pool import workers_for
from foldwise.workers.resumable import Workers
from foldwise.workspace import Workspace


@dataclass(frozen=True)
class Start:
    workers: Workers
    time: float  # on `time.monotonic`'s clock
    unattended: bool = False
    # What a command read and typed to check its options, so that the flow needn't do so again.
    table: Table | None = None
    data: Dataset | None = None

    def elapsed(self) -> float:
        return time.monotonic() - self.time


@contextmanager
def started(job: Job, workspace: Workspace, unattended: bool = False) -> Iterator[Start]:
    """Takes the job's lock and starts its workers.

    It waits for another run of the job to end; or if `unattended`, raises filelock's `Timeout`.
    """
    now = time.monotonic()
    lock = workspace.lock(f"job-{job.name}")
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            if unattended:
                raise
            progress.info(f"Waiting for another run of {job.name} to end.")
            stack.enter_context(lock)
        workers = stack.enter_context(workers_for(job, workspace))
        # Inside the workers' block, since their files are deleted as it ends.
        with full_disk_named(workspace.root):
            yield Start(workers, now, unattended)
