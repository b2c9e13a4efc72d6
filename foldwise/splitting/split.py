"""Test rows and folds. A row's place comes from a hash, never from its position in the file."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted
from foldwise.schema.dataset import Dataset, mixed
from foldwise.splitting.repeats import copies_of, linked

MOST_LOO_ROWS = 2000
_MOST_FOLDS = 100
Fold = tuple[np.ndarray, np.ndarray]  # rows to fit on, and rows to score
_STRADDLERS_TESTED = 0.3


@dataclass(frozen=True)
class Split:
    train: np.ndarray  # in hash order, so that any head of it is a fair sample
    test: np.ndarray
    folds: tuple[Fold, ...]
    units: np.ndarray  # for each row of the data; rows of one unit aren't independent
    copies: np.ndarray = field(default_factory=lambda: np.empty(0))  # equal for copies of a row
    pooled: bool = False  # scores come from all folds' predictions at once
    forward: bool = False
    notes: tuple[str, ...] = ()

    @property
    def validated(self) -> np.ndarray:
        """The rows of the folds' predictions, when those are joined."""
        return np.concatenate([scored for _, scored in self.folds])

    @property
    def distinct_train(self) -> np.ndarray:
        """The training rows with one of each set of copies, which would pass for a pattern."""
        return np.asarray(self.train[~pd.Series(self.copies[self.train]).duplicated()])

    def parts(self) -> np.ndarray:
        """For each row: "test", or its fold's number. Forward folds only fit on part 0."""
        parts = np.full(len(self.units), "unused", dtype=object)
        parts[self.train] = "0"
        parts[self.test] = "test"
        for number, (_, scored) in enumerate(self.folds, 1):
            parts[scored] = str(number)
        return parts


def split_rows(data: Dataset, folds: int | Literal["loo"], test_size: float, seed: int) -> Split:
    copies, own, notes = copies_of(data)
    place = mixed(copies if data.groups is None else linked(data.groups, copies), seed)
    order = np.lexsort((data.y, mixed(own, seed), mixed(place, 1)))
    if data.times is None:
        split = _shuffled(data, place, order, folds, test_size)
    else:
        split = _forward(data.times, place, order, folds, test_size, data.groups is not None)
    if len(np.unique(data.y[split.train])) < 2:
        raise InputError("The training rows hold only one target value. Lower --test-size.")
    seen = [len(np.unique(data.y[scored])) for _, scored in split.folds]
    pooled = folds == "loo" or min(seen) < max(len(data.labels), 2)
    notes += [*split.notes, *_rare_classes(data, split, folds)]
    return replace(split, copies=copies, pooled=pooled, notes=tuple(notes))


def _too_few(found: int, needed: int, what: str) -> InputError:
    remedy = f"Use --folds {found}, or add data." if found > 1 else "Add data."
    return InputError(f"Too few {what}: {found} are left to train on for {needed} folds. {remedy}")


def _shuffled(
    data: Dataset, place: np.ndarray, order: np.ndarray, folds: int | str, test_size: float
) -> Split:
    hashes, unit, sizes = np.unique(place, return_inverse=True, return_counts=True)
    stratum = np.zeros(len(hashes), dtype=int)
    if data.labels:
        pairs, counts = np.unique(unit * len(data.labels) + data.y, return_counts=True)
        pairs = pairs[np.argsort(counts, kind="stable")]
        stratum[pairs // len(data.labels)] = pairs % len(data.labels)  # the commonest comes last
    by_stratum = pd.Series(sizes).groupby(stratum)
    reached = by_stratum.cumsum().to_numpy()
    total = by_stratum.transform("sum").to_numpy()
    tested = (reached - sizes / 2 < test_size * total) & (reached < total)
    if test_size and not tested.any():
        tested[np.argmax(reached < total)] = True
    kept = np.flatnonzero(~tested)
    count = len(kept) if isinstance(folds, str) else folds
    if len(kept) < max(count, 2):
        raise _too_few(len(kept), count, "distinct rows" if data.groups is None else "groups")
    fold = np.full(len(hashes), -1)
    dealt = kept[np.lexsort((-sizes[kept], stratum[kept]))]
    fold[dealt] = np.arange(len(kept)) % count
    of_row = fold[unit[order]]
    train = order[of_row >= 0]
    numbers = of_row[of_row >= 0]
    if len(train) > MOST_LOO_ROWS and count > _MOST_FOLDS:
        raise InputError(
            f"Leave-one-out, or more than {_MOST_FOLDS} folds, takes at most {MOST_LOO_ROWS:,} "
            f"training rows, and there are {len(train):,}. Use --folds 10."
        )
    made = tuple((train[numbers != number], train[numbers == number]) for number in range(count))
    return Split(train, order[of_row < 0], made, unit)


def _forward(
    times: np.ndarray,
    place: np.ndarray,
    order: np.ndarray,
    folds: int | str,
    test_size: float,
    grouped: bool,
) -> Split:
    if isinstance(folds, str):
        raise InputError(
            "--folds loo would train on later rows, which --time forbids. Use a number."
        )

    def cut(rows: np.ndarray, start: float, end: float) -> Fold:
        before = rows[times[rows] < start]
        after = rows[(times[rows] >= start) & (times[rows] < end)]
        # A unit on both sides of the cut serves one side; its other rows sit out.
        both = np.intersect1d(place[before], place[after])
        tested = both[: int(np.ceil(_STRADDLERS_TESTED * len(both))) * grouped]
        after = after[~np.isin(place[after], np.setdiff1d(both, tested))]
        return before[~np.isin(place[before], tested)], after

    moments, counts = np.unique(times, return_counts=True)
    start = np.inf
    if test_size and len(moments) > 1:
        later = 1 - counts.cumsum()[:-1] / len(times)
        start = moments[1 + np.abs(later - test_size).argmin()]
    train, test = cut(order, start, np.inf)
    moments, counts = np.unique(times[train], return_counts=True)
    if len(moments) <= folds:
        raise _too_few(max(len(moments) - 1, 0), folds, "distinct times")
    steps = np.arange(1, folds + 1)
    edges = np.searchsorted(counts.cumsum(), steps * len(train) / (folds + 1)) + 1
    # Every block gets at least one moment of its own.
    edges = np.minimum(np.maximum.accumulate(edges - steps), len(moments) - folds - 1) + steps
    bounds = [*moments[edges], np.inf]
    made = tuple(cut(train, bounds[number], bounds[number + 1]) for number in range(folds))
    if not all(len(fitted) > 1 and len(scored) for fitted, scored in made):
        raise InputError("Too few rows or groups for folds that look forward. Lower --folds.")
    notes = []
    if idle := len(times) - len(train) - len(test):
        notes.append(
            f"{counted(idle, 'row')} sit out: their group or copy is across the test date."
        )
    # Neighbours in time resemble each other, so intervals resample whole stretches.
    stretch = np.searchsorted(np.sort(times), times) // max(1, round(len(times) ** (1 / 3)))
    units = np.unique(place, return_inverse=True)[1] if grouped else stretch
    return Split(train, test, made, units, forward=True, notes=tuple(notes))


def _rare_classes(data: Dataset, split: Split, folds: int | str) -> list[str]:
    if not data.labels:
        return []
    counts = np.bincount(data.y[split.train], minlength=len(data.labels))
    needed = 2 if isinstance(folds, str) else folds
    rare = [label for label, count in zip(data.labels, counts, strict=True) if count < needed]
    if not rare:
        return []
    return [
        f"Classes with fewer than {needed} training rows: {quoted(rare, most=20)}. They are kept, "
        "but some folds lack them, so scores come from all folds' predictions together."
    ]
