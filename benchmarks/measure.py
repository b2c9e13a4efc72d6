"""Runs a command in a fresh folder, and measures its time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

# To measure another release, name the Python that has it.
PYTHON = os.environ.get("BENCHMARK_PYTHON", sys.executable)
FOLDWISE = str(Path(PYTHON).with_name("foldwise"))


@dataclass(frozen=True)
class Measured:
    seconds: float
    gigabytes: float  # the peak, over all of its processes, counting shared pages once
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def _memory(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
    return total


def measure(*command: object, folder: str | None = None, code: int = 0) -> Measured:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as fresh, tempfile.TemporaryFile("w+") as out:
        started = time.perf_counter()
        peak = 0
        log = Path(fresh, "stderr")
        with log.open("w") as errors:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=folder or fresh,
                stdout=out,
                stderr=errors,
                env=environment,
            )
        while process.returncode is None:
            try:
                process.wait(timeout=1)
            except subprocess.TimeoutExpired:
                peak = max(peak, _memory(psutil.Process(process.pid)))
        seconds = time.perf_counter() - started
        if process.returncode != code:
            sys.exit(f"{command} ended with {process.returncode}:\n{log.read_text()}")
        out.seek(0)
        return Measured(seconds, peak / 1e9, out.read())


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
