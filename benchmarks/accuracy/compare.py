"""foldwise's errors over AutoGluon's: python compare.py SPLITS_FOLDER

SPLITS_FOLDER is what tables.py wrote. AutoGluon's errors are those that peer.py stored in
autogluon.csv. Ours are kept in SPLITS_FOLDER/foldwise.csv, and runs that are there are skipped.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from errors import error, log_loss

import foldwise

SPLITS = (0, 1, 2)


def measure(folder: Path, target: str, task: str) -> dict[str, object]:
    """A default run on one split, and its errors on the test file."""
    with tempfile.TemporaryDirectory() as workspace:
        result = foldwise.run(
            folder / "train.csv", target=target, task=task, workspace=workspace, quiet=True
        )
        rows = foldwise.predict(result.name, folder / "test.csv", workspace=workspace)
    found = {"error": error(task, rows[target], rows["prediction"]), "log_loss": np.nan}
    if task == "classification":
        columns = rows.filter(like="probability_")
        labelled = columns.rename(columns=lambda name: name.removeprefix("probability_"))
        found["log_loss"] = log_loss(rows[target], labelled)
    return found | {"winner": result.winner}


def our_errors(folder: Path) -> pd.DataFrame:
    path = folder / "foldwise.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    for name, table in json.loads((folder / "tables.json").read_text()).items():
        for split in SPLITS:
            if not any((row["table"], row["split"]) == (name, split) for row in rows):
                found = measure(folder / name / str(split), table["target"], table["task"])
                rows.append({"table": name, "split": split, **found})
                pd.DataFrame(rows).to_csv(path, index=False)
    return pd.DataFrame(rows)


def main(folder: str) -> None:
    errors = ["error", "log_loss"]
    ours = our_errors(Path(folder)).groupby("table", sort=False)[errors].mean()
    stored = pd.read_csv(Path(__file__).with_name("autogluon.csv"))
    theirs = stored.groupby(["mode", "table"])[errors].mean()
    ratios = pd.DataFrame(
        {
            "Over the default's": ours["error"] / theirs.loc["default"]["error"],
            "Over the bagged": ours["error"] / theirs.loc["bagged"]["error"],
            "Log loss, over the default's": ours["log_loss"] / theirs.loc["default"]["log_loss"],
        }
    ).loc[ours.index]
    ratios.loc["Geometric mean"] = np.exp(np.log(ratios).mean())
    print(pd.concat([ours["error"].rename("Our error"), ratios], axis=1).round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
