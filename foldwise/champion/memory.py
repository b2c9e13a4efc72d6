"""The rows that a version has met, so that later contests can leave them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column, parse_column
from foldwise.schema.dataset import Dataset
from foldwise.schema.row_keys import RowKeys
from foldwise.splitting.split import Split

Hashes = dict[str, np.ndarray]


@dataclass(frozen=True)
class Memory:
    """Hashes of the rows that a version was `trained` on, and of all that it has `seen`."""

    trained: Hashes
    seen: Hashes

    @classmethod
    def of(cls, split: Split) -> Self:
        data = split.data
        identifiers = [name for name, role in data.roles.items() if role == "identifier"]
        group = [data.choices.group] if data.choices.group else []
        keys = _row_keys(data, data.values, identifiers + group)
        everything = keys.remembered(np.arange(len(data.y)), split.copies)
        # A new row of a known group is unfair in a contest, but it is still a new row.
        seen = {k: hashes for k, hashes in everything.items() if k != f"name {data.choices.group}"}
        return cls(keys.remembered(split.train, split.copies), seen)

    def recognise(self, data: Dataset, features: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Which rows of today's data were trained on, and which were seen.

        `features` are those rows as the version's own model reads them.
        """
        names = [key.removeprefix("name ") for key in self.trained if key != "rows"]
        keys = _row_keys(data, features, names)
        return keys.among(self.trained), keys.among(self.seen)


def _row_keys(data: Dataset, features: pd.DataFrame, names: list[str]) -> RowKeys:
    """`names` are the identifier and group columns."""
    table = data.table
    named = {
        name: parse_column(table.cells[found].iloc[data.rows], Column(name, "category"))
        for name in names
        if (found := table.lookup(name))
    }
    target = data.typed.values[[data.target.name]].iloc[data.rows]
    return RowKeys.of(features, target, pd.DataFrame(named))
