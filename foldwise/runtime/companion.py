"""The process in which `foldwise.run` works. It is kept for the next call, with its server."""

import atexit
import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from foldwise.errors import RunError
from foldwise.runtime import processes
from foldwise.runtime.startup import PARENT
from foldwise.workspace import Workspace

REPLY = "\x02foldwise "  # begins the line that holds the answer
_IDLE_SECONDS = 600  # after which it gives its memory back


class Companion:
    """A child process for one workspace, folder and environment."""

    def __init__(self, workspace: Workspace) -> None:
        self._circumstances = _circumstances(workspace)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "foldwise.cli.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {PARENT: processes.token_of(), "PYTHONIOENCODING": "utf-8"},
        )

    def suits(self, workspace: Workspace) -> bool:
        """Whether nothing has changed. If the workspace was emptied, so was its server's home."""
        is_alive = self._process.poll() is None
        if not is_alive or self._circumstances != _circumstances(workspace):
            return False
        # On Windows, an environment's python.exe only starts the real one.
        process = psutil.Process(self._process.pid)
        family = {str(one.pid) for one in (process, *process.children())}
        leases = (workspace.private / "prefect").glob("*/leases/*")
        has_lease = any(lease.name.partition("-")[0] in family for lease in leases)
        return "PREFECT_API_URL" in os.environ or has_lease

    def ask(self, request: bytes, show: Callable[[str], object]) -> tuple[int, Any]:
        """The exit code that the command would have, and the result or the error's text."""
        process = self._process
        assert process.stdin and process.stdout
        try:
            with suppress(OSError):  # if it has died, its last words say why
                pickle.dump(request, process.stdin)
                process.stdin.flush()
            for line in process.stdout:
                said, is_reply, reply = line.decode(errors="replace").partition(REPLY)
                show(said)
                if is_reply:
                    code, answer = json.loads(reply)
                    return code, answer
        except BaseException:
            process.terminate()
            self.end()
            raise
        self.end()
        raise RunError(
            f"The run ended early (exit code {process.returncode}). Run it again to resume."
        )

    def end(self) -> None:
        with suppress(OSError):
            self._process.communicate()


def _circumstances(workspace: Workspace) -> object:
    return workspace, Path.cwd(), dict(os.environ), os.getpid()


class _Bench:
    """Holds the one companion that is waiting for work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: tuple[Companion, threading.Timer] | None = None

    def take(self, workspace: Workspace | None = None) -> Companion | None:
        """The waiting companion, if it suits. Otherwise it is ended."""
        with self._lock:
            waiting = self._waiting
            self._waiting = None
        if waiting is None:
            return None
        companion, timer = waiting
        timer.cancel()
        if workspace and companion.suits(workspace):
            return companion
        companion.end()
        return None

    def seat(self, companion: Companion) -> None:
        self.take()
        timer = threading.Timer(_IDLE_SECONDS, self.take)
        timer.daemon = True
        with self._lock:
            self._waiting = (companion, timer)
        timer.start()


_BENCH = _Bench()
atexit.register(_BENCH.take)


def ask(
    request: bytes, workspace: Workspace, show: Callable[[str], object], reuse: bool
) -> tuple[int, Any]:
    """Has a companion answer the request. Without `reuse`, it is a new one, and is not kept."""
    companion = _BENCH.take(workspace if reuse else None) or Companion(workspace)
    code, answer = companion.ask(request, show)
    if reuse and code != RunError.exit_code:
        _BENCH.seat(companion)
    else:
        companion.end()
    return code, answer
