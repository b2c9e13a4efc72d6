"""Worker processes on this machine. Unlike a pool's, each can be stopped in mid-fit."""

import heapq
import itertools
import pickle
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib

from foldwise.errors import RunError
from foldwise.workers import nursery
from foldwise.workers.nursery import Worker
from foldwise.workers.work import OUT_OF_TIME, Call, Failure

KILLS_WORKERS = Failure("it keeps killing its worker, perhaps for want of memory")


@dataclass(order=True)
class _Job:
    place: tuple[int, int]
    call: Call = field(compare=False)
    future: Future[Any] = field(compare=False, default_factory=Future)
    process: Worker | None = field(compare=False, default=None)
    stopped: bool = field(compare=False, default=False)


class LocalWorkers:
    """Matrices go through files in `scratch`, which the workers map and so hold only once."""

    def __init__(self, count: int, scratch: Path) -> None:
        self.count = count
        self.threads = min(count, joblib.cpu_count())
        self._scratch = scratch
        self._queue: list[_Job] = []
        self._changed = threading.Condition()
        self._numbers = itertools.count()
        self._closed = False
        self._processes: dict[int, Worker] = {}
        nursery.warm_up()
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), daemon=True) for slot in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def warm_up(self) -> None:
        """Starts the workers now, if that takes long. Else each starts with its first call."""
        if not nursery.CAN_FORK:
            with self._changed:
                for slot in range(self.count):
                    self._processes[slot] = nursery.start_worker()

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
            process.bury()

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
            process = self._processes.get(slot) or nursery.start_worker()
            with self._changed:
                self._processes[slot] = process
                if self._closed or job.stopped:
                    break
                job.process = process
            try:
                pickle.dump(message, process.calls)
                process.calls.flush()
                return pickle.loads(pickle.load(process.results))
            except (OSError, EOFError, pickle.UnpicklingError):
                process.bury()
                with self._changed:
                    del self._processes[slot]
            finally:
                job.process = None
        if self._closed:
            raise RunError("The run was stopped.")
        return OUT_OF_TIME if job.stopped else KILLS_WORKERS
