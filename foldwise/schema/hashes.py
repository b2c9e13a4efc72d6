"""Hashes that recognise a row by its parsed cells."""

import numpy as np
import pandas as pd


def row_hashes(values: pd.DataFrame) -> np.ndarray:
    """One number for each row's parsed cells, whatever the other rows hold.

    Model versions store these, so the function is a stored format.
    """
    hashes = np.zeros(len(values), dtype="uint64")
    for _, cells in values.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            levels = cells.cat.categories.to_numpy(dtype=object)
            part = pd.util.hash_array(levels, categorize=False)[cells.cat.codes.to_numpy()]
        else:
            # Spreadsheets keep 15 digits, so the last bits must not count.
            bits = np.nan_to_num(cells.to_numpy("float64") + 0.0, nan=np.inf).view("uint64")
            part = (bits + np.uint64(1 << 15)) >> np.uint64(16)
        hashes = mixed(hashes, part)
    return hashes


def mixed(hashes: np.ndarray, other: np.ndarray | int) -> np.ndarray:
    """A hash of two hashes."""
    salt = np.asarray(other).astype("uint64")
    return np.asarray(pd.util.hash_array(hashes * np.uint64(1_000_003) + np.uint64(1) + salt))


def group_hashes(values: pd.DataFrame, name: str) -> np.ndarray:
    """A row without a group is a group of its own."""
    blank = (values[name].isna() | (values[name] == "")).to_numpy()
    hashes = row_hashes(values[[name]])
    return np.where(blank, mixed(hashes, row_hashes(values)), hashes) if blank.any() else hashes


def occurrences(hashes: np.ndarray, y: np.ndarray, classes: bool) -> np.ndarray:
    """Numbers equal rows 0, 1, 2 in a way that doesn't depend on their order in the file."""
    frame = pd.DataFrame({"hash": hashes, "y": y}).sort_values("y", kind="stable")
    keys = ["hash", "y"] if classes else ["hash"]
    return np.asarray(frame.groupby(keys, sort=False).cumcount().sort_index())
