"""The typed DataFrame that a user's own pipeline gets."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from .columns import Column
from .dates import SECONDS_A_DAY


class TypedFrame:
    """Gives parsed columns the types that pandas users expect.

    Numbers are floats, dates are datetimes, clock times are timedeltas, text is strings, and
    categories are Categoricals. `spellings` maps each level to the way that the user writes it.
    """

    def __init__(
        self, columns: tuple[Column, ...], spellings: Mapping[str, Mapping[str, str]]
    ) -> None:
        self.columns = columns
        self.spellings = spellings

    def fit(self, X: pd.DataFrame) -> Self:
        """Keeps only the training rows' levels, whose order fixes their codes."""
        self.spellings = {
            name: {level: spelt[level] for level in sorted(X[name].unique()) if level}
            for name, spelt in self.spellings.items()
        }
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.reset_index(drop=True)
        typed = {column.name: self._typed(X[column.name], column) for column in self.columns}
        return pd.DataFrame(typed)

    def _typed(self, cells: pd.Series, column: Column) -> Any:
        if column.role == "number":
            return cells
        if column.role == "text":
            return cells.astype("str")
        if column.role == "date":
            seconds = np.round(cells * SECONDS_A_DAY).to_numpy()
            return seconds.astype("timedelta64[s]" if column.clock else "datetime64[s]")
        known = self.spellings[column.name]
        unseen = sorted(set(cells.unique()) - {"", *known})
        levels = cells.cat.set_categories([*known, *unseen])
        return levels.cat.rename_categories([*known.values(), *unseen])
