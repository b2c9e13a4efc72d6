"""Training and then predicting, beside AutoGluon: python peers.py SPLITS_FOLDER AUTOGLUON_PYTHON

SPLITS_FOLDER is what accuracy/tables.py wrote. Each tool starts cold, in a new folder.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from measure import FOLDWISE, measure, print_heading, print_row

PEER = Path(__file__).resolve().parent / "accuracy" / "peer.py"
LARGER_ROWS = 5000  # from here, AutoGluon's default is timed too


def ours(split: Path, target: str, task: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        words = ("--target", target, "--task", task, "--name", "job")
        trained = measure(FOLDWISE, "run", split / "train.csv", *words, folder=folder)
        predicted = measure(FOLDWISE, "predict", "job", split / "test.csv", folder=folder)
    return trained.seconds + predicted.seconds


def theirs(python: str, folder: Path, name: str, mode: str) -> float:
    words = ("--tables", name, "--splits", 0, "--mode", mode, "--cpus", os.cpu_count())
    return measure(python, PEER, folder, "--out", "errors.csv", *words).seconds


def main(splits: str, python: str) -> None:
    folder = Path(splits).resolve()
    ratios = []
    print_heading("Table", "Rows", "foldwise", "AutoGluon, bagged", "AutoGluon's default")
    for name, table in json.loads((folder / "tables.json").read_text()).items():
        seconds = ours(folder / name / "0", table["target"], table["task"])
        modes = ["bagged", "default"] if table["rows"] >= LARGER_ROWS else ["bagged"]
        peers = [theirs(python, folder, name, mode) for mode in modes]
        ratios.append(peers[0] / seconds)
        cells = [f"{one:.0f} s ({one / seconds:.1f}×)" for one in peers]
        print_row(name, f"{table['rows']:,}", f"{seconds:.0f} s", *[*cells, ""][:2])
    print_row("Geometric mean", "", "", f"**{geometric_mean(ratios):.1f}×**", "")


if __name__ == "__main__":
    main(*sys.argv[1:])
