"""The rows that a version has met, each with an answer by a fit that didn't see it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from foldwise.predictor.predictions import Predictions
from foldwise.schema.dataset import Dataset
from foldwise.schema.hashes import row_hashes
from foldwise.schema.row_keys import RowKeys, identifier_hashes, positions_in
from foldwise.splitting.split import Split

UNSEEN = -1
_MOST_SCORES = 4_000_000  # more are not stored
_FEWEST_NAMED_ROWS = 10  # fewer can't show that an identifier has been dealt out afresh
_SAME_ROWS_KAPPA = 0.5  # Cohen's, between the targets that rows of one identifier had and have


@dataclass(frozen=True)
class Memory:
    """Each array has an entry for every row. Format 1 stored only the keys."""

    keys: np.ndarray  # see `RowKeys`
    lines: np.ndarray = field(default_factory=lambda: np.empty(0))  # positions in the table
    targets: np.ndarray = field(default_factory=lambda: np.empty(0))  # hashes
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)  # hashes, by column
    groups: np.ndarray | None = None
    predicted: Predictions | None = None
    is_answered: np.ndarray = field(default_factory=lambda: np.empty(0))  # or was only fitted on

    @classmethod
    def of(cls, split: Split) -> Self:
        """The rows, without answers yet."""
        data = split.data
        names = [name for name, role in data.roles.items() if role == "identifier"]
        return cls(
            keys=RowKeys.of(data.values, _target(data)).remembered(split.copies),
            lines=data.rows,
            targets=row_hashes(_target(data)),
            identifiers=identifier_hashes(data.table, names, data.rows),
            groups=data.groups,
        )

    def with_answers(self, rows: np.ndarray, predicted: Predictions) -> Self:
        """With honest predictions for the rows at these positions."""
        source = np.zeros(len(self.keys), dtype=int)
        source[rows] = np.arange(len(rows))
        is_answered = np.zeros(len(self.keys), dtype=bool)
        is_answered[rows] = True
        scores = predicted.scores
        is_small = scores is not None and scores.size <= _MOST_SCORES
        kept = Predictions(predicted.values, np.asarray(scores, "float32") if is_small else None)
        return replace(self, predicted=kept[source], is_answered=is_answered)

    def recognise(self, data: Dataset, features: pd.DataFrame) -> np.ndarray:
        """For each row of the data, its position here, or UNSEEN.

        `features` are those rows as the version reads them. A row whose cells were corrected is
        still known by its identifier, unless that is a counter which each export starts afresh.
        """
        found = RowKeys.of(features, _target(data)).positions_among(self.keys)
        targets = row_hashes(_target(data))
        for name, hashes in identifier_hashes(
            data.table, list(self.identifiers), data.rows
        ).items():
            named = positions_in(self.identifiers[name], hashes)
            rows = np.flatnonzero((found == UNSEEN) & (named != UNSEEN) & (hashes != 0))
            if len(rows) < _FEWEST_NAMED_ROWS or _agree(targets[rows], self.targets[named[rows]]):
                found[rows] = named[rows]
        return found


def _target(data: Dataset) -> pd.DataFrame:
    return data.typed.values[[data.target.name]].iloc[data.rows]


def _agree(now: np.ndarray, then: np.ndarray) -> bool:
    shares = [pd.Series(one).value_counts(normalize=True) for one in (now, then)]
    by_chance = float((shares[0] * shares[1]).sum())
    return bool(np.mean(now == then) - by_chance >= _SAME_ROWS_KAPPA * (1 - by_chance))
