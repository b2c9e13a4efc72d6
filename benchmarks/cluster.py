"""The default search on 100,000 rows, on many workers: python cluster.py

Every unit is timed in this process, and the units are then dealt out to imagined workers. That
leaves out the network. Two real Dask workers show what Dask itself adds.
"""

import heapq
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from distributed import LocalCluster
from generated import mixed, saved
from measure import FOLDWISE, measure, print_heading, print_row

from foldwise.algorithms import algorithms_for
from foldwise.io.sources import read_source
from foldwise.job import job_from
from foldwise.schema.preparing import prepare
from foldwise.scoring.metrics import metric_for
from foldwise.search.preprocessing import normalize
from foldwise.search.race import enter
from foldwise.search.tuning import tune_all
from foldwise.splitting.split import split_rows
from foldwise.workers.inline import Inline
from foldwise.workers.work import Call


class Timed(Inline):
    """Keeps the seconds of each round's units."""

    def __init__(self) -> None:
        super().__init__()
        self.rounds: list[list[float]] = []

    def run(self, calls: Sequence[Call], deadline: float | None = None) -> list[Any]:
        self.rounds.append([])
        return super().run(calls)

    def _perform(self, call: Call) -> Any:
        started = time.perf_counter()
        result = super()._perform(call)
        self.rounds[-1].append(time.perf_counter() - started)
        return result


def span(seconds: list[float], workers: int) -> float:
    """How long the units take, longest first."""
    busy = [0.0] * workers
    for unit in sorted(seconds, reverse=True):
        heapq.heapreplace(busy, busy[0] + unit)
    return max(busy)


def unit_times(file: Path) -> tuple[float, list[list[float]]]:
    """The search's seconds on one core, and those of its units."""
    job = job_from(str(file), {"target": "last"})
    split = split_rows(prepare(read_source(job), job), job)
    workers = Timed()
    started = time.perf_counter()
    folds = normalize(split, job.scaling, workers)
    algorithms = algorithms_for(job, split.data.task)
    tune_all(folds, [enter(folds, one, metric_for(None, 2), "race") for one in algorithms])
    return time.perf_counter() - started, workers.rounds


def on_two_dask_workers(file: Path) -> float:
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster:
        words = ("--target", "last", "--cluster", cluster.scheduler_address, "--json")
        return measure(FOLDWISE, "run", file, *words).json["seconds"]["search"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = saved(mixed(100_000), folder)
        alone, rounds = unit_times(file)
        times = {"1, measured": alone, "2 on Dask, measured": on_two_dask_workers(file)}
    units = [unit for one in rounds for unit in one]
    serial = alone - sum(units)
    for workers in (8, 32):
        times[f"{workers}, estimated"] = serial + sum(span(one, workers) for one in rounds)
    times["32, if no unit waited for another"] = serial + span(units, 32)
    print_heading("Workers", "The search", "Speed-up")
    for workers, seconds in times.items():
        print_row(workers, f"{seconds:.0f} s", f"{alone / seconds:.1f}×")
    print(f"\n{serial:.1f} s pass outside units, and the longest unit takes {max(units):.1f} s.")


if __name__ == "__main__":
    main()
