"""The pieces that a section is made of. The template escapes every text in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.evaluation.entries import Entry
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served
from foldwise.io.table import Table
from foldwise.predictor.predictions import Predictions

_LONGEST_LABEL = 60
_FEWEST_ROWS = 50  # fewer held-out rows show mostly chance
FEWEST_TO_NAME = 5  # a word or a level of fewer rows says nothing, and may be somebody's name


def shortened(cell: object, most: int = _LONGEST_LABEL) -> str:
    """A cell as text of a length that fits the page."""
    text = "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def commonest(y: np.ndarray, most: int) -> np.ndarray:
    """The classes that there is room for, the commonest first."""
    classes, counts = np.unique(y, return_counts=True)
    return classes[np.argsort(-counts, kind="stable")[:most]]


@dataclass(frozen=True)
class Block:
    """`kind` names a macro of the template."""

    kind: str
    title: str
    content: Any
    caption: str = ""
    legend: Sequence[tuple[str, str]] = field(default_factory=tuple)  # (colour, text)
    wide: bool = False


def bars(
    title: str,
    rows: Sequence[tuple[str, float, str]],
    caption: str = "",
    doubts: Sequence[float] = (),
    full: float | None = None,
) -> Block:
    """Rows of (label, length, figure). Labels stay in the page, where they can wrap.

    `doubts` reach to either side of each bar's end. `full` is the length of the whole width.
    """
    doubts = doubts or [0] * len(rows)
    ends = [abs(length) + doubt for (_, length, _), doubt in zip(rows, doubts, strict=True)]
    percent = 100 / (full or max(ends, default=0) or 1)
    shares = [
        (shortened(label), percent * length, percent * doubt, figure)
        for (label, length, figure), doubt in zip(rows, doubts, strict=True)
    ]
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
    def is_small(self) -> bool:
        """Whether the table has too few rows for any diagnosis."""
        return len(self.served.honest.y) < _FEWEST_ROWS

    def class_name(self, position: int) -> str:
        """A label for a sentence. One such as 1 says nothing without its column."""
        data = self.outcome.data
        label = shortened(data.labels[position], 20)
        return (
            f'"{label}"' if label[:1].isalpha() else f"{shortened(data.target.name, 20)} = {label}"
        )

    @property
    def single(self) -> Entry:
        """The algorithm that diagnostics refit: the winner, or for a blend, the best by itself."""
        return self.outcome.ranking.best_single.unfinished

    @property
    def held_out(self) -> tuple[np.ndarray, Predictions, str]:
        """The winner's predictions for rows that it didn't learn from, and what those rows are."""
        winner = self.outcome.ranking.winner
        split = self.outcome.split
        if winner.evaluated and winner.evaluated.predicted and len(split.test) >= _FEWEST_ROWS:
            return split.test, winner.evaluated.predicted, "test rows"
        assert winner.tuning.out_of_fold
        return split.validated, winner.tuning.out_of_fold, "rows of cross-validation"
