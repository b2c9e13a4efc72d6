"""Workers on an existing Dask cluster. They need neither our disk, nor Prefect, nor MLflow."""

import pickle
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, WorkerPlugin, get_worker
from threadpoolctl import ThreadpoolController

from foldwise.errors import RunError, one_line
from foldwise.workers.local import KILLS_WORKERS
from foldwise.workers.resumable import NUMERIC_LIBRARIES, code_digest
from foldwise.workers.work import Call, Failure

_CONNECT_SECONDS = 5
_WORKERLESS_SECONDS = 60


class Matrix(WorkerPlugin):
    """The scheduler hands a plugin once to every worker, also to one that joins or restarts."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _versions() -> dict[str, str]:
    return {"foldwise": code_digest(), **{name: version(name) for name in NUMERIC_LIBRARIES}}


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _perform(message: bytes, plugins: list[str], digest: str) -> bytes:
    try:
        if code_digest() != digest:
            raise RunError("a worker joined that has other versions of foldwise or its libraries")
        function, arguments = pickle.loads(message)
        shared = [get_worker().plugins[name].value for name in plugins]  # type: ignore[attr-defined]
        _thread_pools().limit(limits=1)
        return pickle.dumps(function(*shared, *arguments))
    except Exception as error:
        return pickle.dumps(Failure(one_line(error)))


def _prefix(client_id: str) -> str:
    return f"foldwise {client_id} "


def _left_behind(dask_scheduler: Any) -> list[str]:
    """Matrices of callers that were killed."""
    living = tuple(map(_prefix, dask_scheduler.clients))
    names = dask_scheduler.worker_plugins
    return [name for name in names if name.startswith("foldwise ") and not name.startswith(living)]


@dataclass(eq=False)
class _Ticket:
    call: Call
    future: Future[Any] = field(default_factory=Future)
    remote: Any = None
    retried: bool = False


class DaskWorkers:
    threads = 1  # a worker's other cores may be somebody else's

    def __init__(self, address: str) -> None:
        self._address = address
        self._plugins = list[str]()
        self._open: set[_Ticket] = set()
        self._closed = threading.Event()
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TimeoutError):
            raise RunError(
                f"No Dask scheduler answers at {address}. Start it, or leave --cluster out."
            ) from None
        try:
            self.count = self._check_workers()
        except BaseException:
            self._client.close()
            raise
        threading.Thread(target=self._watch, daemon=True).start()

    def _check_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise RunError(f"The Dask cluster at {self._address} has no workers.") from None
        ours = _versions()
        for worker, theirs in self._client.run(_versions, on_error="return").items():
            if isinstance(theirs, Exception):
                raise RunError(f"The Dask worker {worker} can't run foldwise: {one_line(theirs)}")
            if other := [f"{n} {theirs[n]} (here {ours[n]})" for n in ours if theirs[n] != ours[n]]:
                raise RunError(
                    f"The Dask worker {worker} has other versions: {', '.join(other)}. "
                    "Install the same ones there, and restart it."
                )
        # The scheduler itself need not have foldwise.
        with suppress(Exception):
            for name in self._client.run_on_scheduler(_left_behind):
                self._client.unregister_worker_plugin(name)
        return int(sum(self._client.nthreads().values()))

    def share(self, key: str, value: Any) -> None:
        name = _prefix(self._client.id) + key
        self._plugins.append(name)
        self._client.register_plugin(Matrix(value), name=name)

    def submit(self, call: Call) -> _Ticket:
        if self._closed.is_set():
            raise RunError("The run was stopped.")
        ticket = _Ticket(call)
        self._open.add(ticket)
        self._send(ticket)
        return ticket

    def _send(self, ticket: _Ticket) -> None:
        call = ticket.call
        message = pickle.dumps((call.function, call.arguments))
        plugins = [_prefix(self._client.id) + key for key in call.shared]
        key = f"{call.function.__name__}-{call.shared[0]}-{uuid4().hex}"
        arguments = (message, plugins, code_digest())
        ticket.remote = self._client.submit(_perform, *arguments, key=key, priority=-call.priority)
        ticket.remote.add_done_callback(lambda _: self._receive(ticket))

    def _receive(self, ticket: _Ticket) -> None:
        if ticket.future.done():
            return
        try:
            self._settle(ticket, pickle.loads(ticket.remote.result()))
        except KilledWorker:
            # It may only have shared a worker with the culprit.
            if ticket.retried:
                self._settle(ticket, KILLS_WORKERS)
            else:
                ticket.retried = True
                self._send(ticket)
        except BaseException as error:
            self._settle(ticket, self._lost(one_line(error)))

    def _lost(self, cause: str) -> RunError:
        return RunError(f"Lost the Dask cluster at {self._address}: {cause}. Run again to resume.")

    def _settle(self, ticket: _Ticket, outcome: Any) -> None:
        self._open.discard(ticket)
        ticket.remote = None
        with suppress(InvalidStateError):
            if isinstance(outcome, RunError):
                ticket.future.set_exception(outcome)
            else:
                ticket.future.set_result(outcome)

    def _watch(self) -> None:
        """Dask would wait for ever for workers that never come back."""
        idle = 0
        while not self._closed.wait(2):
            with suppress(Exception):
                idle += 2
                idle = 0 if self._client.nthreads() else idle
            if idle > _WORKERLESS_SECONDS:
                for ticket in list(self._open):
                    self._settle(ticket, self._lost("it has had no workers for a minute"))

    def stop(self, ticket: _Ticket) -> None:
        # Dask drops a task that nobody refers to. A fit that has begun runs to its end there.
        remote = ticket.remote
        self._settle(ticket, RunError("The run was stopped."))
        if remote is not None:
            remote.release()

    def close(self) -> None:
        self._closed.set()
        for ticket in list(self._open):
            self.stop(ticket)
        with suppress(Exception):
            if self._client.status == "running":
                for name in self._plugins:
                    self._client.unregister_worker_plugin(name)
        self._client.close()
