"""foldwise's errors over AutoGluon's: python compare.py SPLITS_FOLDER

SPLITS_FOLDER is what tables.py wrote. AutoGluon's errors are those that peer.py stored in
autogluon.csv. Ours are kept in SPLITS_FOLDER/foldwise.csv, and runs that are there are skipped.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from errors import error, log_loss

import foldwise

SPLITS = (0, 1, 2)


def measure(folder: Path, target: str, task: str, workspace: str) -> dict[str, object]:
    """A default run on one split, and its errors on the test file."""
    name = f"{folder.parent.name}-{folder.name}"
    result = foldwise.run(
        folder / "train.csv", target=target, task=task, name=name, workspace=workspace, quiet=True
    )
    rows = foldwise.predict(name, folder / "test.csv", workspace=workspace)
    found = {"error": error(task, rows[target], rows["prediction"]), "log_loss": np.nan}
    if task == "classification":
        columns = rows.filter(like="probability_")
        labelled = columns.rename(columns=lambda name: name.removeprefix("probability_"))
        found["log_loss"] = log_loss(rows[target], labelled)
    return found | {"winner": result.winner}


def our_errors(folder: Path, workspace: str) -> pd.DataFrame:
    path = folder / "foldwise.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    for name, table in json.loads((folder / "tables.json").read_text()).items():
        for split in SPLITS:
            if not any((row["table"], row["split"]) == (name, split) for row in rows):
                found = measure(
                    folder / name / str(split), table["target"], table["task"], workspace
                )
                rows.append({"table": name, "split": split, **found})
                pd.DataFrame(rows).to_csv(path, index=False)
    return pd.DataFrame(rows)


def main(folder: str) -> None:
    errors = ["error", "log_loss"]
    with tempfile.TemporaryDirectory() as workspace:
        runs = our_errors(Path(folder), workspace).set_index(["table", "split"])[errors]
    stored = pd.read_csv(Path(__file__).with_name("autogluon.csv"))
    theirs = stored.set_index(["mode", "table", "split"]).sort_index()

    def ratio(mode: str, column: str) -> pd.Series:
        """Of the mean errors over the splits that both have."""
        both = pd.concat([runs[column], theirs.loc[mode][column]], axis=1, keys=["a", "b"])
        means = both.dropna().groupby("table").mean()
        return means["a"] / means["b"]

    ours = runs.groupby("table", sort=False).mean()
    ratios = pd.DataFrame(
        {
            "Over the default's": ratio("default", "error"),
            "Over the bagged": ratio("bagged", "error"),
            "Log loss, over the default's": ratio("default", "log_loss"),
        }
    ).loc[ours.index]
    ratios.loc["Geometric mean"] = np.exp(np.log(ratios).mean())
    print(pd.concat([ours["error"].rename("Our error"), ratios], axis=1).round(3).to_string())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
