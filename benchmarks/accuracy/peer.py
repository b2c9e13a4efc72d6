"""AutoGluon's errors on the splits of tables.py: python peer.py SPLITS_FOLDER --out FILE

Needs autogluon.tabular[lightgbm,catboost,xgboost], in an environment of its own. Runs that
are already in FILE are skipped.
"""

import argparse
import csv
import json
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from autogluon.tabular import TabularPredictor
from errors import error, log_loss

COLUMNS = ("table", "split", "mode", "error", "log_loss", "version")
METRICS = {"classification": "f1_macro", "regression": "root_mean_squared_error"}
NEURAL_NETWORKS = ["NN_TORCH", "FASTAI"]
MODES: dict[str, dict[str, Any]] = {
    "default": {},
    "bagged": {
        "num_bag_folds": 5,
        "ag_args_ensemble": {"fold_fitting_strategy": "sequential_local"},
    },
}


def read_part(path: Path) -> pd.DataFrame:
    """Read a part of a split, where only an empty cell is missing."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def measure(
    folder: Path, target: str, task: str, mode: str, cpus: int
) -> tuple[float, float | None]:
    """Fit one split and return its test error and, for classes, its log loss."""
    train = read_part(folder / "train.csv")
    test = read_part(folder / "test.csv")
    truth = test.pop(target)
    with tempfile.TemporaryDirectory(prefix="autogluon-") as models:
        predictor = TabularPredictor(
            label=target,
            # Left to guess, AutoGluon can take whole numbers for classes.
            problem_type="regression" if task == "regression" else None,
            eval_metric=METRICS[task],
            path=str(Path(models, "predictor")),
            verbosity=1,
        )
        predictor.fit(train, excluded_model_types=NEURAL_NETWORKS, num_cpus=cpus, **MODES[mode])
        test_error = error(task, truth, predictor.predict(test))
        if task == "regression":
            return test_error, None
        return test_error, log_loss(truth, predictor.predict_proba(test))


def finished_runs(out: Path) -> set[tuple[str, int, str]]:
    """The table, split and mode of every row written so far."""
    if not out.exists():
        return set()
    with out.open(newline="") as file:
        return {(row["table"], int(row["split"]), row["mode"]) for row in csv.DictReader(file)}


def append_row(out: Path, row: tuple[object, ...]) -> None:
    """Add a row, after the header if the file is new."""
    with out.open("a", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        writer.writerow(row)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that tables.py wrote")
    parser.add_argument("--out", type=Path, required=True, help="the CSV file to append to")
    parser.add_argument("--mode", choices=MODES, default="default")
    parser.add_argument("--splits", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tables", nargs="+", help="default: all")
    parser.add_argument("--cpus", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    tables = json.loads((options.folder / "tables.json").read_text())
    release = version("autogluon.tabular")
    for split in options.splits:
        for name in options.tables or tables:
            table = tables[name]
            run = (name, split, options.mode)
            if run in finished_runs(options.out):
                continue
            print(*run, flush=True)
            folder = options.folder / name / str(split)
            errors = measure(folder, table["target"], table["task"], options.mode, options.cpus)
            append_row(options.out, (*run, *errors, release))


if __name__ == "__main__":
    main()
