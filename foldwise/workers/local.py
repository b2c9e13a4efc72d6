"""Worker processes on this machine. Unlike a pool's, each can be stopped in mid-fit."""

import heapq
import itertools
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib

from foldwise.errors import RunError
from foldwise.workers.work import OUT_OF_TIME, Call, Failure

# Cores go to workers, so a worker's libraries get one thread each.
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
KILLS_WORKERS = Failure("it keeps killing its worker, perhaps for want of memory")


@dataclass(order=True)
class _Job:
    place: tuple[int, int]
    call: Call = field(compare=False)
    future: Future[Any] = field(compare=False, default_factory=Future)
    process: subprocess.Popen[bytes] | None = field(compare=False, default=None)
    stopped: bool = field(compare=False, default=False)


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "foldwise.workers.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ONE_THREAD,
    )


class LocalWorkers:
    """Matrices go through files in `scratch`, which the workers map and so hold only once."""

    def __init__(self, count: int, scratch: Path) -> None:
        self.count = count
        self._scratch = scratch
        self._queue: list[_Job] = []
        self._changed = threading.Condition()
        self._numbers = itertools.count()
        self._closed = False
        self._processes: dict[int, subprocess.Popen[bytes]] = {0: _start_worker()}
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), daemon=True) for slot in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def warm_up(self) -> None:
        """Starts the other workers now. Otherwise each starts with its first call."""
        with self._changed:
            for slot in set(range(self.count)) - set(self._processes):
                self._processes[slot] = _start_worker()

    def share(self, key: str, value: Any) -> None:
        self._scratch.mkdir(parents=True, exist_ok=True)
        joblib.dump(value, self._scratch / key)

    def submit(self, call: Call) -> _Job:
        job = _Job((call.priority, next(self._numbers)), call)
        with self._changed:
            if self._closed:
                raise RunError("The run was stopped.")
            heapq.heappush(self._queue, job)
            self._changed.notify_all()
        return job

    def stop(self, job: _Job) -> None:
        with self._changed:
            job.stopped = True
            if not job.future.cancel() and job.process:
                job.process.kill()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            while self._queue:
                job = self._queue.pop()
                job.future.cancel()
                job.future.set_running_or_notify_cancel()
            for process in self._processes.values():
                process.kill()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for process in self._processes.values():
            _bury(process)

    def _next(self, slot: int) -> _Job | None:
        def mine() -> bool:
            idle_first = slot in self._processes or len(self._queue) > len(self._processes)
            return self._closed or (bool(self._queue) and idle_first)

        with self._changed:
            while self._changed.wait_for(mine) and not self._closed:
                job = heapq.heappop(self._queue)
                if job.future.set_running_or_notify_cancel():
                    return job
            return None

    def _serve(self, slot: int) -> None:
        while job := self._next(slot):
            try:
                job.future.set_result(self._attempt(job, slot))
            except Exception as error:
                job.future.set_exception(error)

    def _attempt(self, job: _Job, slot: int) -> Any:
        paths = [str(self._scratch / key) for key in job.call.shared]
        message = pickle.dumps((job.call.function, paths, job.call.arguments))
        for _ in range(2):
            with self._changed:
                if self._closed or job.stopped:
                    break
                if slot not in self._processes or self._processes[slot].poll() is not None:
                    self._processes[slot] = _start_worker()
                process = job.process = self._processes[slot]
            assert process.stdin and process.stdout
            try:
                pickle.dump(message, process.stdin)
                process.stdin.flush()
                return pickle.loads(pickle.load(process.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                _bury(process)
            finally:
                job.process = None
        if self._closed:
            raise RunError("The run was stopped.")
        return OUT_OF_TIME if job.stopped else KILLS_WORKERS


def _bury(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
