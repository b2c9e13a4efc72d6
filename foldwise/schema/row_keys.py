"""Recognises rows that were met before."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.io.table import Table
from foldwise.predictor.columns import Column, parse_column
from foldwise.schema.hashes import mixed, occurrences, row_hashes


@dataclass(frozen=True)
class RowKeys:
    """Two hashes for each row of a table."""

    plain: np.ndarray  # its features
    numbered: np.ndarray  # those, its target, and which of several equal rows it is

    @classmethod
    def of(cls, features: pd.DataFrame, target: pd.DataFrame) -> Self:
        plain = row_hashes(features)
        whole = mixed(plain, row_hashes(target))
        return cls(plain, mixed(whole, occurrences(whole, np.zeros(len(whole)), classes=False)))

    def remembered(self, copies: np.ndarray) -> np.ndarray:
        """Each row's key to store. Natural repeats are told apart, so further ones are new."""
        natural = pd.Series(copies).groupby(self.plain).transform("nunique").to_numpy() > 1
        return np.where(natural, self.numbered, self.plain)

    def positions_among(self, remembered: np.ndarray) -> np.ndarray:
        """For each row, where either of its keys was stored; -1 if nowhere."""
        numbered = positions_in(remembered, self.numbered)
        return np.where(numbered >= 0, numbered, positions_in(remembered, self.plain))


def identifier_hashes(
    table: Table, names: list[str], rows: Any = slice(None)
) -> dict[str, np.ndarray]:
    """For each of those columns that the table has, a hash of each row's cell; 0 where blank."""
    hashes = {}
    for name in names:
        if found := table.lookup(name):
            cells = parse_column(table.cells[found].iloc[rows], Column(name, "category"))
            hashes[name] = np.where(cells == "", np.uint64(0), row_hashes(pd.DataFrame({0: cells})))
    return hashes


def positions_in(stored: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted hash first stands in `stored`; -1 if nowhere."""
    distinct, firsts = np.unique(stored, return_index=True)
    return np.asarray(np.append(firsts, -1)[pd.Index(distinct).get_indexer(wanted)])
