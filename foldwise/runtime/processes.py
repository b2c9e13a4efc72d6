"""Tells whether the process that started something still runs, and ends processes of our own."""

import os
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import psutil


def token_of(pid: int | None = None) -> str:
    """Names a process for good: ids are reused, but not with the same start."""
    process = psutil.Process(pid)
    # When the clock is set, the time of the boot moves. Only on Linux does the start move with it.
    origin = psutil.boot_time() if sys.platform == "linux" else 0
    return f"{process.pid}-{round(process.create_time() - origin)}"


def is_alive(token: str) -> bool:
    try:
        pid, started = map(int, token.split("-"))
        now_started = int(token_of(pid).split("-")[1])
        return abs(now_started - started) <= 2 and psutil.Process(pid).status() != "zombie"
    except (psutil.Error, ValueError):
        return False


def owner() -> str:
    """This process, as servers that many machines share record it."""
    return f"{token_of()}@{socket.gethostname()}"


def is_abandoned(recorded_owner: str) -> bool:
    token, _, host = recorded_owner.partition("@")
    return host == socket.gethostname() and not is_alive(token)


def end(processes: Sequence[psutil.Process], patience: float = 10) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(processes, timeout=patience)[1]:
        with suppress(psutil.Error):
            process.kill()


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        if os.name == "posix":
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def answers(url: str) -> bool:
    """Whether the address accepts connections. Behind a proxy, only a real request can tell."""
    parts = urlsplit(url)
    try:
        host = parts.hostname or ""
        proxy = getproxies().get(parts.scheme)
        if proxy and host not in ("127.0.0.1", "localhost") and not proxy_bypass(host):
            return True
        port = parts.port or (443 if parts.scheme == "https" else 80)
        socket.create_connection((host, port), timeout=4).close()
    except (OSError, ValueError):
        return False
    return True


def wait_until(condition: Callable[[], bool], seconds: float, pause: float = 0.1) -> bool:
    limit = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > limit:
            return False
        time.sleep(pause)
    return True
