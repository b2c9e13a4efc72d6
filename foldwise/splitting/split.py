"""Test rows and folds. A row's place comes from a hash, never from its position in the file."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted
from foldwise.job import SplitOptions
from foldwise.notes import Note, info, warning
from foldwise.schema.dataset import Dataset
from foldwise.schema.hashes import mixed
from foldwise.splitting.repeats import components, copies_of, linked
from foldwise.splitting.strength import Strength

MOST_LOO_ROWS = 2000
_MOST_FOLDS = 100
# More rows would change no score that people read, and slow algorithms must predict them all.
_MOST_VALIDATED = 100_000
_MOST_TESTED = 50_000
# Folds only choose settings, where this many test rows can say how good the whole fit is.
_MOST_FITTED = 150_000
_AMPLE_TEST = 20_000
Fold = tuple[np.ndarray, np.ndarray]  # rows to fit on, and rows to score
_TEST = -1  # in place of a fold's number
_STRADDLERS_TESTED = 0.3  # of the groups that span a cut in time, this share serves the later side


@dataclass(frozen=True, repr=False)
class Split:
    """The data, with its test rows and folds as positions in it."""

    data: Dataset
    train: np.ndarray  # in hash order, so that any head of it is a fair sample
    test: np.ndarray
    folds: tuple[Fold, ...]
    units: np.ndarray  # for each row of the data; rows of one unit aren't independent
    copies: np.ndarray = field(default_factory=lambda: np.empty(0))  # equal for copies of a row
    pooled: bool = False  # scores come from all folds' predictions at once
    forward: bool = False
    seed: int = 0
    dealt: np.ndarray | None = None  # each row's part, where only a sample of each is scored
    has_small_folds: bool = False  # they fit on a sample, and so understate the model
    strongest: Strength | None = None  # the column that does best by itself, as the audit found

    def __repr__(self) -> str:
        train = f"{len(self.train):,} training rows in {len(self.folds)} folds"
        return f"<{train}, and {len(self.test):,} test rows>"

    @property
    def held_out(self) -> int:
        """How many test rows there are, scored or not."""
        return len(self.test) if self.dealt is None else int((self.dealt == "test").sum())

    @property
    def validated(self) -> np.ndarray:
        """The rows of the folds' predictions, when those are joined."""
        return np.concatenate([scored for _, scored in self.folds])

    @property
    def fold_of_validated(self) -> np.ndarray:
        """For each of those rows, its fold's number."""
        return np.repeat(np.arange(len(self.folds)), [len(scored) for _, scored in self.folds])

    @property
    def distinct_train(self) -> np.ndarray:
        """The training rows with one of each set of copies, which would pass for a pattern."""
        return np.asarray(self.train[~pd.Series(self.copies[self.train]).duplicated()])

    def parts(self) -> np.ndarray:
        """For each row: "test", or its fold's number. Forward folds only fit on part 0."""
        if self.dealt is not None:
            return self.dealt
        parts = np.full(len(self.units), "unused", dtype=object)
        parts[self.train] = "0"
        parts[self.test] = "test"
        for number, (_, scored) in enumerate(self.folds, 1):
            parts[scored] = str(number)
        return parts


def split_rows(data: Dataset, options: SplitOptions) -> Split:
    """Deals the rows to the test and the folds.

    Ignored columns still count for a row's place, so that runs with and without them can be
    compared. Only rows that have become repeats move, to join one of their copies.
    """
    copies, own, notes = copies_of(data)
    place = _places(data, copies, options.seed)
    unit = place
    if data.ignored_features:
        full_copies, own, _ = copies_of(data.with_ignored())
        place = _places(data, full_copies, options.seed)
        unit = _joined(place, unit)
    order = np.lexsort((data.y, mixed(own, options.seed), mixed(unit, 1)))
    if data.times is None:
        split = _shuffled(data, place, unit, order, options)
    else:
        split = _forward(data, data.times, unit, order, options)
    if len(np.unique(data.y[split.train])) < 2:
        raise InputError("The training rows hold only one target value. Lower --test-size.")
    notes += _idle_rows(split)
    split, sampling = _sampled(split)
    fewest_seen = min(len(np.unique(data.y[scored])) for _, scored in split.folds)
    pooled = options.folds == "loo" or fewest_seen < max(len(data.labels), 2)
    notes += [*sampling, *_rare_classes(data, split, options.folds)]
    return replace(split, data=data.noting(*notes), copies=copies, pooled=pooled, seed=options.seed)


def _sampled(split: Split) -> tuple[Split, list[Note]]:
    """The split with only a sample of each part to score, where the parts are very large."""
    most = _MOST_VALIDATED // len(split.folds)
    if len(split.validated) <= _MOST_VALIDATED and len(split.test) <= _MOST_TESTED:
        return split, []

    def spread(rows: np.ndarray, size: int) -> np.ndarray:
        return np.asarray(rows[np.linspace(0, len(rows) - 1, min(size, len(rows)), dtype=int)])

    largest = max(len(fitted) for fitted, _ in split.folds)
    is_cut = len(split.test) >= _AMPLE_TEST and largest > _MOST_FITTED
    head = slice(_MOST_FITTED if is_cut else None)
    sampled = replace(
        split,
        folds=tuple((fitted[head], spread(scored, most)) for fitted, scored in split.folds),
        test=spread(split.test, _MOST_TESTED),
        dealt=split.parts(),
        has_small_folds=is_cut,
    )
    text = (
        f"Scores come from a sample of the held-out rows: {len(sampled.validated):,} in the folds "
        f"and {len(sampled.test):,} in the test."
    )
    if is_cut:
        text += f" Each fold fits on {_MOST_FITTED:,} rows, so the test score is the truer one."
    return sampled, [info("scored_on_sample", text)]


def _places(data: Dataset, copies: np.ndarray, seed: int) -> np.ndarray:
    """For each row, a hash that it shares with the rows that must stay with it."""
    return mixed(copies if data.groups is None else linked(data.groups, copies), seed)


def _joined(place: np.ndarray, together: np.ndarray) -> np.ndarray:
    """Rows that must stay `together` all take the place of one of them."""
    # The lowest places are the test's, so the choice goes by another hash.
    draws = pd.Series(mixed(place, 2))
    chosen = draws.groupby(components(place, together)).transform("idxmin")
    return np.asarray(place[chosen.to_numpy("int64")])


def _too_few(found: int, needed: int, what: str) -> InputError:
    remedy = f"Use --folds {found}, or add data." if found > 1 else "Add data."
    return InputError(f"Too few {what}: {found} are left to train on for {needed} folds. {remedy}")


def _shuffled(
    data: Dataset, place: np.ndarray, unit: np.ndarray, order: np.ndarray, options: SplitOptions
) -> Split:
    """Each row goes where the `place` that is its `unit` was dealt."""
    places, dealt = _dealt(data, place, options)
    fold = dealt[np.searchsorted(places, unit)]
    if len(np.unique(fold)) < len(np.unique(dealt)):  # so many rows moved that a part is empty
        places, dealt = _dealt(data, unit, options)
        fold = dealt[np.searchsorted(places, unit)]
    count = fold.max() + 1
    train = order[fold[order] != _TEST]
    test = order[fold[order] == _TEST]
    if len(train) > MOST_LOO_ROWS and count > _MOST_FOLDS:
        raise InputError(
            f"Leave-one-out, or more than {_MOST_FOLDS} folds, takes at most {MOST_LOO_ROWS:,} "
            f"training rows, and there are {len(train):,}. Use --folds 10."
        )
    made = tuple((train[fold[train] != n], train[fold[train] == n]) for n in range(count))
    return Split(data, train, test, made, np.unique(unit, return_inverse=True)[1])


def _dealt(
    data: Dataset, place: np.ndarray, options: SplitOptions
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places in order, and the fold of each. Classes keep their shares."""
    folds = options.folds
    test_size = options.test_size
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
    fold = np.full(len(hashes), _TEST)
    dealt = kept[np.lexsort((-sizes[kept], stratum[kept]))]
    fold[dealt] = np.arange(len(kept)) % count
    return hashes, fold


def _forward(
    data: Dataset, times: np.ndarray, place: np.ndarray, order: np.ndarray, options: SplitOptions
) -> Split:
    """The latest rows are the test, and each fold trains on what came before it."""
    folds = options.folds
    test_size = options.test_size
    grouped = data.groups is not None
    if isinstance(folds, str):
        raise InputError(
            "--folds loo would train on later rows, which --time forbids. Use a number."
        )

    def cut(rows: np.ndarray, start: float, end: float) -> Fold:
        before = rows[times[rows] < start]
        after = rows[(times[rows] >= start) & (times[rows] < end)]
        # A unit on both sides of the cut serves one side; its other rows sit out.
        both = np.intersect1d(place[before], place[after])
        tested = both[: int(np.ceil(_STRADDLERS_TESTED * len(both))) if grouped else 0]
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
    # Neighbours in time resemble each other, so intervals resample whole stretches.
    stretch = np.searchsorted(np.sort(times), times) // max(1, round(len(times) ** (1 / 3)))
    units = np.unique(place, return_inverse=True)[1] if grouped else stretch
    return Split(data, train, test, made, units, forward=True)


def _idle_rows(split: Split) -> list[Note]:
    idle = len(split.units) - len(split.train) - len(split.test)
    text = f"{counted(idle, 'row')} sit out: their group or copy is across the test date."
    return [info("rows_sit_out", text)] if idle else []


def _rare_classes(data: Dataset, split: Split, folds: int | str) -> list[Note]:
    if not data.labels:
        return []
    counts = np.bincount(data.y[split.train], minlength=len(data.labels))
    needed = 2 if isinstance(folds, str) else folds
    rare = [label for label, count in zip(data.labels, counts, strict=True) if count < needed]
    if not rare:
        return []
    text = (
        f"Classes with fewer than {needed} training rows: {quoted(rare, most=20)}. They are kept, "
        "but some folds lack them, so scores come from all folds' predictions together."
    )
    return [warning("rare_classes", text, data.target.name)]
