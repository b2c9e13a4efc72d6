"""Recognises rows that a model has met before, even if a cell was corrected since."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.schema.hashes import mixed, occurrences, row_hashes


@dataclass(frozen=True)
class RowKeys:
    """The ways to recognise each row of a table."""

    plain: np.ndarray  # its features
    numbered: np.ndarray  # those, its target, and which of several equal rows it is
    names: dict[str, np.ndarray]  # its identifiers and group; 0 where blank

    @classmethod
    def of(cls, features: pd.DataFrame, target: pd.DataFrame, names: pd.DataFrame) -> Self:
        plain = row_hashes(features)
        whole = mixed(plain, row_hashes(target))
        numbered = mixed(whole, occurrences(whole, np.zeros(len(whole)), classes=False))
        hashed = {
            str(name): np.where(cells == "", np.uint64(0), row_hashes(cells.to_frame()))
            for name, cells in names.items()
        }
        return cls(plain, numbered, hashed)

    def remembered(self, rows: np.ndarray, units: np.ndarray) -> dict[str, np.ndarray]:
        """What to store for `rows`. Natural repeats are told apart, so further ones are new."""
        natural = pd.Series(units).groupby(self.plain).transform("nunique").to_numpy() > 1
        named = {f"name {name}": hashes[rows] for name, hashes in self.names.items()}
        found = {"rows": np.where(natural, self.numbered, self.plain)[rows], **named}
        return {key: np.setdiff1d(hashes, np.uint64(0)) for key, hashes in found.items()}

    def among(self, remembered: dict[str, np.ndarray]) -> np.ndarray:
        """Which rows were stored, by any of their keys."""
        known = np.isin(self.plain, remembered["rows"]) | np.isin(self.numbered, remembered["rows"])
        for name, hashes in self.names.items():
            known |= np.isin(hashes, remembered.get(f"name {name}", hashes[:0]))
        return known
