"""Keeps every finished unit on disk, so that a run that was cut off resumes where it stopped."""

import hashlib
import pickle
import shutil
import time
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, as_completed
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from foldwise.errors import RunError
from foldwise.workers.work import OUT_OF_TIME, Call, Failure

NUMERIC_LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")


class Ticket(Protocol):
    @property
    def future(self) -> Future[Any]: ...


class Workers(Protocol):
    count: int

    def share(self, key: str, value: Any) -> None: ...

    def submit(self, call: Call, rank: int) -> Ticket: ...

    def stop(self, ticket: Any) -> None: ...

    def close(self) -> None: ...


@cache
def code_digest() -> str:
    """Changes with foldwise's own source, and with the libraries that compute."""
    digest = hashlib.sha256(" ".join(map(version, NUMERIC_LIBRARIES)).encode())
    package = Path(__file__).parents[1]
    folders = [package, *(folder for folder in sorted(package.iterdir()) if folder.is_dir())]
    files = [file for folder in folders for file in sorted(folder.glob("*.py"))]
    for file in files:
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


class Resumable:
    """An `Executor`. A job keeps one cache, for the data, options and code of `fingerprint`."""

    def __init__(self, workers: Workers, folder: Path, fingerprint: str) -> None:
        self._workers = workers
        self._folder = folder / fingerprint
        for stale in folder.glob("*"):
            if stale != self._folder:
                shutil.rmtree(stale, ignore_errors=True)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.resumed = len(list(self._folder.iterdir()))

    def share(self, key: str, value: Any) -> None:
        self._workers.share(key, value)

    def discard(self) -> None:
        shutil.rmtree(self._folder.parent, ignore_errors=True)

    def _file(self, call: Call) -> Path:
        return self._folder / hashlib.sha256(call.label.encode()).hexdigest()[:32]

    def run(self, calls: Sequence[Call], rank: int = 0, deadline: float | None = None) -> list[Any]:
        results: list[Any] = [OUT_OF_TIME] * len(calls)
        tickets = {}
        for position, call in enumerate(calls):
            try:
                results[position] = pickle.loads(self._file(call).read_bytes())
            except (OSError, EOFError, pickle.UnpicklingError):  # never written, or cut short
                if deadline is None or time.monotonic() < deadline:
                    tickets[position] = self._workers.submit(call, rank)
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
        if not any(
            isinstance(part, Failure) for part in (result if isinstance(result, list) else [result])
        ):
            with suppress(OSError):
                self._file(call).write_bytes(pickle.dumps(result))
