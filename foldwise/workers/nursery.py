"""Starts worker processes: on Linux by forking one that has imported already, else afresh."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

import psutil

# Cores go to workers, so a worker's libraries get one thread each.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# Where a fit does get more, they share the cores with other workers, and must not spin.
_ENVIRONMENT = ONE_THREAD | {"OMP_WAIT_POLICY": "passive"}
_COMMAND = [sys.executable, "-P", "-m", "foldwise.workers.worker"]
CAN_FORK = sys.platform == "linux"  # macOS's own libraries don't survive a fork


@dataclass(frozen=True)
class Worker:
    process: psutil.Process
    calls: IO[bytes]
    results: IO[bytes]

    def kill(self) -> None:
        with suppress(psutil.Error):
            self.process.kill()

    def bury(self) -> None:
        self.kill()
        with suppress(psutil.Error):
            self.process.wait(5)
        for pipe in (self.calls, self.results):
            with suppress(OSError):
                pipe.close()


class _Nursery:
    """One for the whole process. It ends when its socket closes, however this process ends."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None

    def open(self) -> None:
        with self._lock:
            if self._process and self._process.poll() is None:
                return
            self._channel, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    [*_COMMAND, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ENVIRONMENT,
                    pass_fds=[theirs.fileno()],
                )

    def fork(self) -> Worker:
        their_calls, calls = os.pipe()
        results, their_results = os.pipe()
        pipes = (os.fdopen(calls, "wb"), os.fdopen(results, "rb"))
        try:
            with self._lock:
                self.open()
                socket.send_fds(self._channel, [b"w"], [their_calls, their_results])
                reply = self._channel.recv(8, socket.MSG_WAITALL)
        finally:
            os.close(their_calls)
            os.close(their_results)
        if not reply:
            raise OSError("no worker process could be started")
        return Worker(psutil.Process(int.from_bytes(reply)), *pipes)


_NURSERY = _Nursery()


def warm_up() -> None:
    """Begins the imports that workers need, where they can share them."""
    if CAN_FORK:
        _NURSERY.open()


def start_worker() -> Worker:
    if CAN_FORK:
        return _NURSERY.fork()
    process = psutil.Popen(
        _COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _ENVIRONMENT,
    )
    return Worker(process, process.stdin, process.stdout)
