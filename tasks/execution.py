"""What the tasks of one run share: the job, the store, the workers."""

import time
from pathlib import Path

from foldwise.job import Job
from foldwise.search.race import Race
from foldwise.tracking.recording import Recording
from foldwise.tracking.registry import Registry
from foldwise.tracking.store import Store
from foldwise.workers.resumable import Resumable, Workers
from foldwise.workspace import Workspace


class Execution:
    """Not a dataclass, which Prefect would walk through at every task."""

    def __init__(
        self, job: Job, workspace: Workspace, workers: Workers, scratch: Path, started: float
    ) -> None:
        self.job = job
        self.workspace = workspace
        self.workers = workers
        self.scratch = scratch
        self.store = Store(workspace)
        self.registry = Registry(self.store, job.name)
        self.started = started
        self.loaded = self.search_started = self.search_ended = time.monotonic()
        self.executor: Resumable | None = None
        self.race: Race | None = None
        self.notes: list[str] = []  # those that arise after the audit
        self._recording: Recording | None = None

    @property
    def recording(self) -> Recording:
        """The parent run begins with the first thing worth recording."""
        if self._recording is None:
            self._recording = Recording(self.store, self.job, self.scratch)
        return self._recording

    @property
    def outputs(self) -> Path:
        return self.workspace.outputs(self.job.name, self.recording.run_id)

    def abandon(self, error: BaseException) -> None:
        """Frees every task that still waits, and marks the runs."""
        self.workers.close()
        if self.race:
            self.race.end()
        if self._recording:
            status = "FAILED" if isinstance(error, Exception) else "KILLED"
            self._recording.abandon(status, str(error) or "The run was stopped.")
