"""One and two Dask workers measured, and more estimated: python cluster.py SOURCE TARGET"""

import heapq
import sys
from collections import defaultdict
from pathlib import Path

from distributed import Client, LocalCluster, get_task_stream
from measure import FOLDWISE, measure, print_heading, print_row


def span(seconds: list[float], workers: int) -> float:
    """How long the units take, longest first."""
    busy = [0.0] * workers
    for unit in sorted(seconds, reverse=True):
        heapq.heapreplace(busy, busy[0] + unit)
    return max(busy)


def timed(source: Path, target: str, search: str, workers: int) -> tuple[float, list[list[float]]]:
    """`seconds.search`, and the times of its units in each round."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=workers, **options) as cluster,
        Client(cluster),
        get_task_stream() as stream,
    ):
        words = ("--target", target, "--search", search, "--cluster", cluster.scheduler_address)
        result = measure(FOLDWISE, "run", source, *words, "--json").json
    rounds = defaultdict(list)
    for task in stream.data:
        if task["key"].startswith("score_path-main"):
            fold = int(task["key"].split("-")[3].removeprefix("table"))
            seconds = sum(part["stop"] - part["start"] for part in task["startstops"])
            rounds[min(fold, 2) if search == "race" else 0].append(seconds)
    return result["seconds"]["search"], list(rounds.values())


def main(source: str, target: str) -> None:
    print_heading(
        "Search", "Units", "1 worker", "2 workers", "8, estimated", "32, estimated", "Bound"
    )
    for search in ("race", "exhaustive"):
        (one, rounds), (two, _) = (timed(Path(source).resolve(), target, search, n) for n in (1, 2))
        serial = max(one - sum(map(sum, rounds)), 0)
        more = [serial + sum(span(units, workers) for units in rounds) for workers in (8, 32)]
        cells = [f"{seconds:.1f} s ({one / seconds:.1f}×)" for seconds in (two, *more)]
        bound = f"{serial:.1f} s outside units, {sum(map(max, rounds)):.1f} s for the longest"
        print_row(search, sum(map(len, rounds)), f"{one:.1f} s", *cells, bound)


if __name__ == "__main__":
    main(*sys.argv[1:])
