"""Keeps every finished unit on disk, so that a run that was cut off resumes where it stopped."""

import hashlib
import pickle
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, as_completed
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from foldwise.errors import RunError, counted
from foldwise.notes import progress
from foldwise.predictor.loading import versions_of
from foldwise.workers.work import OUT_OF_TIME, Call, Failure

NUMERIC_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas", "lightgbm")
_NOTHING = object()


class Ticket(Protocol):
    @property
    def future(self) -> Future[Any]: ...


class Workers(Protocol):
    count: int
    threads: int

    def share(self, key: str, value: Any) -> None: ...

    def submit(self, call: Call) -> Ticket: ...

    def stop(self, ticket: Any) -> None: ...

    def close(self) -> None: ...


@cache
def code_digest() -> str:
    """Changes with foldwise's own source, and with the libraries that compute."""
    digest = hashlib.sha256(" ".join(versions_of(NUMERIC_LIBRARIES).values()).encode())
    package = Path(__file__).parents[1]
    folders = [package, *(folder for folder in sorted(package.iterdir()) if folder.is_dir())]
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    for file in files:
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


class Resumable:
    """An `Executor` on workers. With a `cache` folder, it keeps each finished call there."""

    def __init__(self, workers: Workers, cache: Path | None = None) -> None:
        self._workers = workers
        self._cache = cache

    @property
    def count(self) -> int:
        return self._workers.count

    @property
    def threads(self) -> int:
        return self._workers.threads

    def share(self, key: str, value: Any) -> None:
        self._workers.share(key, value)

    def _file(self, call: Call) -> Path | None:
        return self._cache and self._cache / hashlib.sha256(call.label.encode()).hexdigest()[:32]

    def _kept(self, call: Call) -> Any:
        """The call's earlier result, or `_NOTHING`."""
        if file := self._file(call):
            with suppress(OSError, EOFError, pickle.UnpicklingError):  # never written, or cut short
                return pickle.loads(file.read_bytes())
        return _NOTHING

    def run(self, calls: Sequence[Call], deadline: float | None = None) -> list[Any]:
        results: list[Any] = [OUT_OF_TIME] * len(calls)
        tickets = {}
        for position in sorted(range(len(calls)), key=lambda n: calls[n].priority):
            if (kept := self._kept(calls[position])) is not _NOTHING:
                results[position] = kept
            elif deadline is None or time.monotonic() < deadline:
                tickets[position] = self._workers.submit(calls[position])
        positions = {ticket.future: position for position, ticket in tickets.items()}
        try:
            for future in as_completed(positions, deadline and deadline - time.monotonic()):
                position = positions[future]
                results[position] = future.result()
                self._keep(calls[position], results[position])
                del tickets[position]
        except TimeoutError:
            pass
        except CancelledError:
            raise RunError("The run was stopped.") from None
        finally:
            # The waiting ones first, or a freed worker would start on them.
            for ticket in reversed(tickets.values()):
                self._workers.stop(ticket)
        return results

    def _keep(self, call: Call, result: Any) -> None:
        """A failure may have been the machine's, so it is tried again next time."""
        parts = result if isinstance(result, list) else [result]
        file = self._file(call)
        if file and not any(isinstance(one, Failure) and not one.is_pointless for one in parts):
            with suppress(OSError):
                file.write_bytes(pickle.dumps(result))


@contextmanager
def resuming(workers: Workers, folder: Path, fingerprint: str) -> Iterator[Resumable]:
    """Workers whose finished calls are kept in `folder` until the block has ended well.

    A job keeps one cache: that for the data, options and code of `fingerprint`.
    """
    cache = folder / fingerprint
    for stale in folder.glob("*"):
        if stale != cache:
            shutil.rmtree(stale, ignore_errors=True)
    cache.mkdir(parents=True, exist_ok=True)
    if done := len(list(cache.iterdir())):
        progress.info(f"Resuming, with {counted(done, 'unit')} of work already done.")
    yield Resumable(workers, cache)
    shutil.rmtree(folder, ignore_errors=True)
