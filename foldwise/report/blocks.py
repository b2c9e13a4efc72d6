"""The pieces that a section is made of. The template escapes every text in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.evaluation.entries import Entry
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served
from foldwise.io.table import Table
from foldwise.predictor.predictions import Predictions


@dataclass(frozen=True)
class Block:
    """`kind` names a macro of the template."""

    kind: str
    title: str
    content: Any
    caption: str = ""
    legend: Sequence[tuple[str, str]] = field(default_factory=tuple)  # (colour, text)
    wide: bool = False


def bars(title: str, rows: Sequence[tuple[str, float, str]], caption: str = "") -> Block:
    """Rows of (label, length, figure). Labels stay in the page, where they can wrap."""
    longest = max((abs(length) for _, length, _ in rows), default=0) or 1
    shares = [(label, 100 * length / longest, figure) for label, length, figure in rows]
    return Block("bars", title, shares, caption)


@dataclass(frozen=True)
class Subject:
    """What the sections draw from."""

    outcome: Outcome
    served: Served

    @property
    def table(self) -> Table:
        return self.outcome.data.table

    @property
    def single(self) -> Entry:
        """The algorithm that diagnostics refit: the winner, or for a blend, the best by itself."""
        return self.outcome.ranking.best_single.unfinished

    @property
    def held_out(self) -> tuple[np.ndarray, Predictions, str]:
        """The winner's predictions for rows that it didn't learn from, and what those rows are."""
        winner = self.outcome.ranking.winner
        split = self.outcome.split
        if winner.evaluated and winner.evaluated.predicted:
            return split.test, winner.evaluated.predicted, "test rows"
        assert winner.tuning.out_of_fold
        return split.validated, winner.tuning.out_of_fold, "rows held out in cross-validation"
