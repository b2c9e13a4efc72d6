"""Finds or starts the workspace's Prefect server.

Each user of the server leaves a lease named after its process. The server ends itself once none of
those processes lives, so not even `kill -9` leaves it behind.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import getproxies

from foldwise.errors import RunError
from foldwise.runtime import processes
from foldwise.runtime.startup import check_dotenv, check_server
from foldwise.workspace import Workspace, replacing

_BOOT_SECONDS = 300
_UI_PORT = 4200


@dataclass(frozen=True)
class Server:
    url: str
    token: str | None = None  # None for a server that isn't ours
    log: Path | None = None

    @property
    def ui(self) -> str:
        return self.url.rstrip("/").removesuffix("/api")

    def wait(self) -> None:
        def settled() -> bool:
            return processes.answers(self.url) or not processes.is_alive(self.token or "")

        if self.token and not (
            processes.wait_until(settled, _BOOT_SECONDS) and processes.answers(self.url)
        ):
            raise RunError(
                f"Prefect's server didn't start. Is the disk full? Its log is {self.log}."
            )


def folder_of(workspace: Workspace, kind: str) -> Path:
    """`kind` is "ui" for a server with UI and scheduler, and "plain" for a quicker one without."""
    return workspace.private / "prefect" / kind


def users_of(folder: Path) -> list[Path]:
    leases = list((folder / "leases").glob("*"))
    for lease in leases:
        if not processes.is_alive(lease.name):
            lease.unlink(missing_ok=True)
    return [lease for lease in leases if lease.exists()]


def _running(folder: Path) -> Server | None:
    with suppress(OSError, ValueError):
        found = json.loads((folder / "server.json").read_text("utf-8"))
        # A copy of a workspace must not use the original's server.
        if found["folder"] == str(folder) and processes.is_alive(found["token"]):
            return Server(found["url"], found["token"], folder / "server.log")
    return None


def _start(workspace: Workspace, kind: str) -> Server:
    folder = folder_of(workspace, kind)
    port = processes.free_port(_UI_PORT * (kind == "ui"))
    for lease in users_of(folder):
        lease.unlink()
    command = [sys.executable, "-P", "-m", "foldwise.runtime.server_process"]
    with (folder / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, str(workspace.root), kind, str(port)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # Prefect reads the current folder's .env and prefect.toml, which may be another's.
            cwd=folder,
            # Ctrl-C must leave it time to record the end of the run.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    server = Server(
        f"http://127.0.0.1:{port}/api", processes.token_of(process.pid), folder / "server.log"
    )
    with replacing(folder / "server.json") as draft:
        draft.write_text(
            json.dumps({"url": server.url, "token": server.token, "folder": str(folder)})
        )
    return server


@contextmanager
def prefect_server(workspace: Workspace, ui: bool = False) -> Iterator[Server]:
    """Sets the environment for Prefect's client, so it must come before Prefect is imported."""
    check_dotenv()
    if url := os.environ.get("PREFECT_API_URL"):
        check_server("PREFECT_API_URL")
        yield Server(url)
        return
    home = workspace.private / "prefect"
    os.environ["PREFECT_HOME"] = str(home)
    # A proxy elsewhere can't reach this machine's loopback.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if getproxies() and direct != "*":
        os.environ["no_proxy"] = ",".join(filter(None, [direct, "127.0.0.1"]))
    with workspace.lock("prefect"):
        kind = "ui" if ui or _running(folder_of(workspace, "ui")) else "plain"
        folder = folder_of(workspace, kind)
        (folder / "leases").mkdir(parents=True, exist_ok=True)
        server = _running(folder) or _start(workspace, kind)
        lease = folder / "leases" / processes.token_of()
        lease.touch()
    os.environ["PREFECT_API_URL"] = server.url
    try:
        yield server
    finally:
        lease.unlink(missing_ok=True)
        processes.wait_until(
            lambda: bool(users_of(folder)) or not processes.is_alive(server.token or ""), 20, 0.05
        )


class KeptServer:
    """A workspace's server, which is started by the first run and kept until `stack` closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._server: Server | None = None

    @contextmanager
    def at(self, workspace: Workspace) -> Iterator[Server]:
        self._server = self._server or self._stack.enter_context(prefect_server(workspace))
        if self._server.token is None:
            check_server("PREFECT_API_URL")
        yield self._server
