"""Generated tables, whose last column is the one to predict."""

import os
from pathlib import Path

import numpy as np
import pandas as pd


def mixed(rows: int) -> pd.DataFrame:
    """Twelve numbers, some with blanks; six categories of 2 to 2,000 levels; a date; a class."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 12))
    frame = pd.DataFrame((numbers * 10 + 50).round(2)).add_prefix("amount")
    signal = numbers[:, 0] + numbers[:, 1] * numbers[:, 2] + np.sin(2 * numbers[:, 3])
    for position, size in enumerate((2, 3, 5, 12, 100, 2000)):
        codes = random.integers(size, size=rows)
        frame[f"kind{position}"] = "k" + pd.Series(codes).astype(str)
        signal += random.normal(0, 0.4, size)[codes]
    frame["day"] = np.datetime64("2022-01-01") + random.integers(1000, size=rows)
    for name in ("amount1", "amount5", "kind2"):
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame.assign(outcome=np.where(signal + random.normal(size=rows) > 0.5, "yes", "no"))


def clouds(rows: int, columns: int, classes: int) -> pd.DataFrame:
    """Numbers, of which the first ten place each class around a centre of its own."""
    random = np.random.default_rng(0)
    kinds = random.permutation(rows) % classes
    numbers = random.normal(size=(rows, columns))
    numbers[:, :10] += random.normal(size=(classes, 10))[kinds]
    frame = pd.DataFrame(numbers.round(3)).add_prefix("amount")
    return frame.assign(outcome=[f"class{kind}" for kind in kinds])


def saved(frame: pd.DataFrame, folder: str, name: str = "table.csv") -> Path:
    """As a file that was finished long ago, so that no run waits for it."""
    path = Path(folder, name)
    frame.to_csv(path, index=False)
    os.utime(path, (0, 0))
    return path
