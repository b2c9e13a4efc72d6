"""How long foldwise takes on a table of 800 rows: python startup.py"""

import sys
import tempfile
from statistics import median

from generated import mixed, saved
from measure import FOLDWISE, measure, print_heading, print_row

TRIVIAL_FLOW = """
import os
os.environ |= {"PREFECT_HOME": os.getcwd(), "DO_NOT_TRACK": "1"}
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "120"
from prefect import flow, task
flow(lambda: task(lambda: 1)(), name="trivial")()
"""
TWO_CALLS = """
import json, time, foldwise
times = []
for _ in range(2):
    started = time.perf_counter()
    foldwise.run("table.csv", target="last", name="job", force=True, quiet=True)
    times.append(time.perf_counter() - started)
print(json.dumps(times))
"""


def seconds(*command: object, folder: str | None = None, code: int = 0) -> float:
    return median(measure(*command, folder=folder, code=code).seconds for _ in range(3))


def compare(what: str, ours: float, yardstick: str, theirs: float) -> None:
    print_row(what, f"{ours:.2f} s", f"{yardstick}: {theirs:.2f} s", f"{ours / theirs:.2f}")


def main(folder: str) -> None:
    def ours(*words: object, code: int = 0) -> float:
        return seconds(FOLDWISE, *words, folder=folder, code=code)

    print_heading("Command", "Time", "Yardstick", "Ratio")
    table = mixed(900)
    run = ("run", saved(table[:800], folder), "--target", "last", "--name", "job")
    flow = (sys.executable, "-c", TRIVIAL_FLOW)
    compare("`run`, new folder", seconds(FOLDWISE, *run), "a trivial flow", seconds(*flow))
    used = ours(*run, "--force")
    compare("`run`, used folder", used, "a trivial flow", seconds(*flow, folder=folder))
    first, second = measure(sys.executable, "-c", TWO_CALLS, folder=folder).json
    compare("A second `foldwise.run`", second, "the first", first)
    imports = seconds(sys.executable, "-c", "import pandas, sklearn.linear_model")
    quick = {
        "An `unchanged` run": ours(*run),
        "`predict`, 100 rows": ours("predict", "job", saved(table[800:], folder, "new.csv")),
        "`models`": ours("models", "job"),
        "A misspelt `--target`": ours(*run[:2], "--target", "outcom", code=2),
        "`--help`": ours("--help"),
    }
    for what, time in quick.items():
        compare(what, time, "the imports", imports)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        main(workspace)
