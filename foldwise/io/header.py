"""Which of a grid's top rows is the header, if any."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.predictor.columns import BLANKS, name_key, tidy
from foldwise.predictor.dates import parse_dates
from foldwise.predictor.numbers import WRITTEN, parse_numbers

TOP_ROWS = 30
_BODY_ROWS = 1000


@dataclass(frozen=True)
class Evidence:
    """For each of some rows and each column, how the cell compares with the table's body."""

    texts: np.ndarray
    fits: np.ndarray
    misfits: np.ndarray
    typed: np.ndarray  # by column: holds numbers or dates

    @property
    def filled(self) -> np.ndarray:
        return np.asarray((self.texts != "").sum(axis=1))

    def is_data(self, row: int) -> bool:
        fits = self.fits[row].sum()
        misfits = self.misfits[row].sum()
        first = self.texts[row, 0]
        return bool(fits and fits >= 3 * misfits and not first.endswith(":") and first[:2] != "# ")

    def is_caption(self, row: int) -> bool:
        """Words where numbers belong, and nothing that fits: a row of units, or a footnote."""
        return bool(self.misfits[row, self.typed].any() and not self.fits[row].any())


def weigh(rows: pd.DataFrame) -> Evidence:
    """Compares each row with the others."""
    shape = rows.shape
    flat = pd.Series(list(map(tidy, rows.to_numpy().ravel().tolist())), dtype="str")
    codes, distinct = pd.factorize(flat.str.lower())
    distinct = pd.Series(distinct)
    valued = distinct.str.fullmatch(WRITTEN.pattern).to_numpy(bool) | np.isfinite(
        parse_dates(distinct)
    )
    codes = codes.reshape(shape)
    numbers = parse_numbers(distinct)[codes]
    valued = valued[codes]
    present = ~distinct.isin(BLANKS).to_numpy(bool)[codes]
    body = slice(min(TOP_ROWS, len(rows) // 2), None)
    typed = valued[body].sum(axis=0) > 0.7 * present[body].sum(axis=0)
    fits = typed & valued
    misfits = typed & present & ~valued
    for column in np.flatnonzero(~typed):
        repeats = np.bincount(codes[:, column])[codes[:, column]]
        lower = repeats[body][present[body, column]]
        if len(lower) and np.mean(lower > 1) > 0.8:
            fits[:, column] = present[:, column] & (repeats > 1)
            misfits[:, column] = present[:, column] & (repeats == 1)
    for row in range(min(TOP_ROWS, len(rows) - 3)):
        if _counts_columns(numbers[row], numbers[row + 1 :]):
            fits[row] = False
            misfits[row] = present[row]
    return Evidence(flat.to_numpy(dtype=object).reshape(shape), fits, misfits, typed)


def _counts_columns(row: np.ndarray, below: np.ndarray) -> bool:
    """Whether the row's numbers are names, such as 0, 1, 2 or 2021, 2022, 2023."""
    numeric = np.isfinite(row)
    names = row[numeric]
    below = below[:, numeric]
    steps = np.diff(names)
    if len(names) < 2 or not (steps > 0).all():
        return False
    # pandas' own names, unless such a row is an ordinary one here.
    if len(names) == len(row) > 2 and (names == np.arange(len(names))).all():
        return not (below == names).all(axis=1).any()
    even = np.allclose(steps, steps[0]) and (names % 1 == 0).all()
    unseen = ~(below == names).any(axis=0)
    low = np.fmin.reduce(below)
    high = np.fmax.reduce(below)
    outside = (names < 2 * low - high) | (names > 2 * high - low)
    fractions = (np.nan_to_num(below) % 1 != 0).mean() > 0.5
    counts = even and unseen.any() and (len(names) > 3 or (fractions and steps[0] == 1))
    return bool(counts or outside.all())


def sample_of(grid: pd.DataFrame) -> pd.DataFrame:
    """The top rows, some from all over, and the last ones."""
    rows = len(grid)
    spread = np.linspace(0, rows - 1, min(_BODY_ROWS, 100_000 // grid.shape[1] + 20), dtype=int)
    ends = np.r_[: min(rows, 2 * TOP_ROWS), max(0, rows - 5) : rows]
    return grid.iloc[np.union1d(spread, ends)]


def find_header(
    evidence: Evidence, lines: pd.Index, known: Collection[str], header: bool | None
) -> tuple[int | None, int]:
    """The header's position, and the position of the first row under the titles.

    `known` are names that the user or the model expects; a row that holds one is the header.
    """
    filled = evidence.filled
    keys = set(map(name_key, known))
    usual = np.median(filled[len(filled) // 2 :])
    top = range(min(TOP_ROWS, len(filled)))
    wide = [row for row in top if filled[row] * 2 > usual or evidence.texts[row, 0] == ""]
    first_data = next((row for row in wide if evidence.is_data(row)), None)
    leading = [row for row in wide if first_data is None or row < first_data]
    named = {
        row: len(keys & set(map(name_key, evidence.texts[row])))
        for row in wide
        if first_data is None or row <= first_data
    }
    start = next((row for row in top if row in wide or evidence.is_data(row)), 0)
    if header is False:
        return None, start
    candidates = [row for row in named if named[row]] or leading or (wide[:1] if header else [])
    if not candidates:
        return None, start

    def rank(row: int) -> tuple[int, int, bool, int]:
        words = set(evidence.texts[row]) - {""}
        attached = row + 1 < len(lines) and lines[row + 1] == lines[row] + 1
        # Without a data row to stop at, any full row would do: take the first.
        size = len(words) if first_data is not None else min(filled[row], int(usual))
        return named[row], size, attached or row == first_data or len(leading) == 1, -row

    chosen = max(candidates, key=rank)
    return chosen, chosen + 1
