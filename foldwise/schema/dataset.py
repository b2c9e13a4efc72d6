"""A table once its columns have roles: what the learning code works on."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.estimators.columns import Column
from foldwise.job import Task


@dataclass(frozen=True)
class Dataset:
    values: pd.DataFrame  # parsed features, in the order of `columns`
    columns: tuple[Column, ...]
    target: Column
    y: np.ndarray  # numbers, or positions in `labels`
    labels: tuple[Any, ...]  # empty for regression
    roles: dict[str, str]  # every column of the table, in its order
    rows: np.ndarray  # each row's position in the table that was read
    aside: pd.DataFrame  # parsed identifiers and ignored columns
    groups: np.ndarray | None = None  # a hash of each row's group
    times: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def task(self) -> Task:
        return "classification" if self.labels else "regression"

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == "text")

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def digest(self) -> str:
        """Changes with any cell that a run can see, but not with how the file was saved."""
        digest = hashlib.sha256(repr((self.roles, self.labels, self.columns)).encode())
        cells = (row_hashes(self.values), row_hashes(self.aside), self.y, self.rows)
        for part in (*cells, self.groups, self.times):
            digest.update(b"" if part is None else np.ascontiguousarray(part).tobytes())
        return digest.hexdigest()[:32]

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values.take(rows).reset_index(drop=True),
            aside=self.aside.take(rows).reset_index(drop=True),
            y=self.y[rows],
            rows=self.rows[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def without(self, names: list[str], role: str) -> Self:
        return replace(
            self,
            values=self.values.drop(columns=names),
            columns=tuple(column for column in self.columns if column.name not in names),
            roles=self.roles | dict.fromkeys(names, role),
        )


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
