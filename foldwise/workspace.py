"""The folder where foldwise keeps its runs, suites and working files."""

import os
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from uuid import uuid4

import psutil
from filelock import FileLock

from foldwise.errors import InputError

# Each of these formats changes on its own.
STORE_FORMAT = 1  # the folders of a workspace, and its database
MODEL_FORMAT = 2  # a model's files, and what its version stores
SUITE_FORMAT = 2


def check_format(found: int, newest: int, what: str) -> None:
    """Refuses what a later release stored."""
    if found > newest:
        raise InputError(f"{what} has format {found}, from a newer foldwise. Upgrade foldwise.")


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> Self:
        root = Path(folder).expanduser().resolve()
        if root.exists() and not root.is_dir():
            raise InputError(f"The workspace {root} is a file. Name a folder.")
        return cls(root)

    @property
    def mlruns(self) -> Path:
        return self.root / "mlruns"

    @property
    def private(self) -> Path:
        """Locks, caches and Prefect's history. No model or score lives here."""
        return self.root / ".foldwise"

    def suite(self, name: str) -> Path:
        """Where case doesn't count, as on Windows and macOS, two jobs must not share the file."""
        path = self.root / "expectations" / f"{name}.json"
        spelt = [file.stem for file in path.parent.iterdir()] if path.exists() else []
        alike = [other for other in spelt if other.casefold() == name.casefold()]
        if alike and name not in alike:
            raise InputError(
                f'The job "{alike[0]}" is here already, and this system can\'t tell "{name}" from '
                "it. Write the name that way, or choose another --name."
            )
        return path

    def suite_in_force(self, name: str, relearn: bool) -> Path | None:
        """The suite that the job's data must meet, if it has one and isn't learning it afresh."""
        path = self.suite(name)
        return path if path.exists() and not relearn else None

    def accepted_rows(self, name: str) -> Path:
        return self.mlruns / "accepted" / f"{name}.npy"

    def outputs(self, name: str, run_id: str) -> Path:
        """Where a run's report and split are written for people to open."""
        return self.mlruns / "reports" / name / run_id

    def cache(self, name: str) -> Path:
        return self.private / "cache" / name

    @property
    def scratch(self) -> Path:
        """Each process keeps its temporary files in a folder here, named by its token."""
        return self.private / "scratch"

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases however its holder ends."""
        return FileLock(self.private / "locks" / f"{name}.lock", thread_local=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".foldwise-{zlib.crc32(socket.gethostname().encode()):x}-"
    for stale in path.parent.glob(f"{prefix}*-*"):
        writer = stale.name.removeprefix(prefix).partition("-")[0]
        if writer.isdigit() and not psutil.pid_exists(int(writer)):  # it was killed
            stale.unlink(missing_ok=True)
    draft = path.with_name(f"{prefix}{os.getpid()}-{uuid4().hex[:8]}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
