"""How well one column predicts the target by itself."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.predictor.words import Tally

NEAR_COPY = 0.99  # Spearman's correlation. No real column among 93 reached it.
FEWEST_ROWS = 20
_MOST_BINS = 64
_ROWS_A_BIN = 8
_MOST_MARKED_CLASSES = 30
_TEXT_ROWS = 5000


@dataclass(frozen=True)
class Strength:
    """A column's skill: 0 is guessing and 1 is perfect. It is R², or scaled balanced accuracy."""

    column: str
    skill: float
    by: str = ""  # what in the column does it, where that isn't plain


def are_filled(cells: pd.Series) -> np.ndarray:
    """Of a parsed column, whose blanks are NaN or the empty level."""
    return np.asarray(~np.isnan(cells.to_numpy()) if cells.dtype == "float64" else cells != "")


def strength_of(name: str, cells: pd.Series, role: str, y: np.ndarray, classes: bool) -> Strength:
    """The best of the simple rules that one column allows."""
    blank = ~are_filled(cells)
    found = [Strength(name, 0.0)]
    if blank.any():
        found.append(Strength(name, skill(blank.astype(int), y, classes), "whether it is blank"))
    if role == "text":
        if classes:
            found.append(_by_words(name, cells.head(_TEXT_ROWS), y[:_TEXT_ROWS]))
    elif role == "category":
        found.append(Strength(name, skill(cells.cat.codes.to_numpy(), y, classes)))
    else:
        found.append(Strength(name, skill(_bins(cells.to_numpy()), y, classes)))
        if not classes and (correlation := abs(rank_correlation(cells.to_numpy(), y))) >= NEAR_COPY:
            found.append(Strength(name, correlation**2))
    return max(found, key=lambda one: round(one.skill, 6))


def skill(codes: np.ndarray, y: np.ndarray, classes: bool) -> float:
    """That of a lookup table over the codes, with each row judged by the others."""
    codes = np.unique(codes, return_inverse=True)[1]
    others = np.bincount(codes)[codes] - 1
    if not classes:
        sums = np.bincount(codes, y)[codes] - y
        guess = np.where(others > 0, sums / np.maximum(others, 1), y.mean())
        return float(1 - np.mean((guess - y) ** 2) / max(y.var(), 1e-300))
    y = np.unique(y, return_inverse=True)[1]
    sizes = np.bincount(y)
    weights = 1 / sizes[y]  # every class counts alike
    pairs = np.unique(codes * len(sizes) + y, return_inverse=True)[1]
    agreeing = np.bincount(pairs, weights)[pairs] - weights
    everyone = np.bincount(codes, weights)[codes] - weights
    accuracy = weights[(2 * agreeing > everyone) & (others > 0)].sum() / len(sizes)
    return float((accuracy * len(sizes) - 1) / max(len(sizes) - 1, 1))


def rank_correlation(cells: np.ndarray, y: np.ndarray) -> float:
    """Spearman's, on the filled rows; 0 if those are few."""
    filled = np.isfinite(cells)
    if filled.sum() < max(FEWEST_ROWS, len(y) / 2) or not (
        np.ptp(cells[filled]) and np.ptp(y[filled])
    ):
        return 0.0
    return float(np.corrcoef(stats.rankdata(cells[filled]), stats.rankdata(y[filled]))[0, 1])


def _bins(cells: np.ndarray) -> np.ndarray:
    """Bins of about equal size; blanks have one of their own."""
    filled = np.sort(cells[np.isfinite(cells)])
    count = int(np.clip(len(filled) // _ROWS_A_BIN, 2, _MOST_BINS))
    edges = np.unique(filled)
    if len(edges) > count:
        edges = filled[np.linspace(0, len(filled) - 1, count + 1, dtype=int)]
    return np.where(np.isnan(cells), -1, np.searchsorted(edges, cells))


def _by_words(name: str, cells: pd.Series, y: np.ndarray) -> Strength:
    """A lookup over one word for each class: the word that marks it best."""
    classes = np.unique(y)
    tally = Tally.of(cells.to_frame(name), [name])
    if len(classes) > _MOST_MARKED_CLASSES or not len(tally.terms) or len(y) < FEWEST_ROWS:
        return Strength(name, 0.0)
    present = (tally.counts > 0).astype("float64")
    codes = np.zeros(len(y), dtype=int)
    marks = {}
    for position, one in enumerate(classes):
        own = y == one
        gaps = present.T @ np.where(own, 1 / own.sum(), -1 / max((~own).sum(), 1))
        best = int(gaps.argmax())
        codes += present[:, best].toarray().ravel().astype(int) << position
        marks[tally.terms[best][1]] = gaps[best]
    word = max(marks, key=marks.__getitem__)
    return Strength(name, skill(codes, y, True), f'words such as "{word[:30]}"')
