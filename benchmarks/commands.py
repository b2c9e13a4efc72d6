"""Every other command and Python function, on a small and a large table: python commands.py"""

import subprocess
import tempfile
import time
from pathlib import Path

from generated import mixed, saved
from measure import FOLDWISE, PYTHON, measure, print_heading, print_row

SIZES = (800, 100_000)
JOB = """
name = "job"
data = "table.csv"
target = "last"
algorithms = ["logistic_ovr", "lightgbm"]
cron = "0 3 1 1 *"
predict = { data = "new.csv", out = "out.csv" }
"""
COMMANDS = [
    "run job.toml",  # unchanged
    "predict job new.csv --out out.csv",
    "predict job new.csv --out out.csv --reasons 2",
    "predict job new.csv --out out.xlsx",
    "predict job.toml",
    "score job new.csv",
    "validate job new.csv",
    "models job",
    "promote job 1",
    "promote job --algorithm baseline",
    "prune job",
    "algorithms",
]
SERVERS = ["ui", "schedule job.toml"]
FUNCTIONS = """
import json, timeit, warnings, foldwise, pandas
warnings.simplefilter("ignore")
rows = pandas.read_csv("new.csv")
foldwise.model("job")  # the imports
calls = ['predict("job", rows)', 'score("job", rows)', 'model("job").predict(rows)']
calls += ['models("job")', "jobs()"]
calls = [f"foldwise.{call}" for call in calls]
print(json.dumps({call: timeit.timeit(call, number=1, globals=globals()) for call in calls}))
"""


def until_ready(command: str, folder: str) -> float:
    started = time.perf_counter()
    words = [FOLDWISE, *command.split()]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "Ctrl-C" in line)
        seconds = time.perf_counter() - started
        process.terminate()
    return seconds


def timed(rows: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        table = mixed(2 * rows)
        saved(table[:rows], folder)
        saved(table[rows:], folder, "new.csv")
        Path(folder, "job.toml").write_text(JOB)
        measure(FOLDWISE, "run", "job.toml", folder=folder)
        times = measure(PYTHON, "-c", FUNCTIONS, folder=folder).json
        for command in COMMANDS:
            times[command] = measure(FOLDWISE, *command.split(), folder=folder).seconds
        return times | {command: until_ready(command, folder) for command in SERVERS}


def main() -> None:
    small, large = map(timed, SIZES)
    print_heading("Call", *(f"{rows:,} rows" for rows in SIZES))
    for call in small:
        print_row(f"`{call}`", f"{small[call]:.2f} s", f"{large[call]:.2f} s")


if __name__ == "__main__":
    main()
