"""How long foldwise takes to start: python startup.py"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import FOLDWISE, measure, print_heading, print_row

TRIVIAL_FLOW = """
import os
os.environ |= {"PREFECT_HOME": os.getcwd(), "DO_NOT_TRACK": "1"}
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "120"
from prefect import flow, task
flow(lambda: task(lambda: 1)(), name="trivial")()
"""


def seconds(*command: object, folder: str | None = None, code: int = 0) -> float:
    return median(measure(*command, folder=folder, code=code).seconds for _ in range(3))


def compare(what: str, ours: float, yardstick: str, theirs: float) -> None:
    print_row(what, f"{ours:.2f} s", f"{yardstick}: {theirs:.2f} s", f"{ours / theirs:.2f}")


def main() -> None:
    print_heading("Command", "Time", "Yardstick", "Ratio")
    imports = seconds(sys.executable, "-c", "import pandas, sklearn.linear_model")
    compare("`--help`", seconds(FOLDWISE, "--help"), "the imports", imports)
    table = Path(__file__).resolve().parents[1] / "data" / "messages.csv"
    misspelt = seconds(FOLDWISE, "run", table, "--target", "lable", code=2)
    compare("A misspelt `--target`", misspelt, "the imports", imports)
    run, flow = (
        (FOLDWISE, "run", "iris", "--algorithms", "baseline"),
        (sys.executable, "-c", TRIVIAL_FLOW),
    )
    compare(
        "`iris --algorithms baseline`, new folder", seconds(*run), "a trivial flow", seconds(*flow)
    )
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = seconds(*run, "--force", folder=folder), seconds(*flow, folder=folder)
    compare("The same, folder used before", ours, "a trivial flow", theirs)


if __name__ == "__main__":
    main()
