"""Waits until a file is no longer being written."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil

from foldwise.errors import RunError
from foldwise.notes import progress

Read = TypeVar("Read")
# Seconds without a change, and the longest wait; with nobody watching, both are longer.
_ATTENDED = (3, 60)
_UNATTENDED = (10, 900)


def stamp_of(path: Path) -> tuple[int, int]:
    """The size and time of a file, which change when it is written."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def age_of(stamp: tuple[int, int]) -> float:
    """The seconds since the file was written."""
    return time.time() - stamp[1] / 1e9


def _has_writer(path: Path) -> bool:
    """Where the system tells: Linux shows the mode of files that one's own processes hold."""
    if sys.platform != "linux":
        return False
    target = str(path.resolve())
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if any(f.path == target and f.mode != "r" for f in process.open_files()):
                return True
    return False


def read_settled(path: Path, read: Callable[[], Read], unattended: bool) -> Read:
    """What `read` gives once the file has stopped changing."""
    quiet, patience = _UNATTENDED if unattended else _ATTENDED
    started = time.monotonic()
    told = False
    while path.is_file():
        state = stamp_of(path)
        # A time stamp in the future says nothing, so the wait is never longer than `quiet`.
        time.sleep(min(quiet, max(0.0, quiet - age_of(state))))
        if stamp_of(path) == state and not (unattended and _has_writer(path)):
            table = read()
            if stamp_of(path) == state:
                return table
        if time.monotonic() - started > patience:
            raise RunError(
                f"{path.name} is still being written after {patience} seconds. Write it under "
                "another name, and rename it when it is whole."
            )
        if not told:
            progress.info(f"Waiting until {path.name} is no longer written.")
        told = True
        time.sleep(1)
    return read()
