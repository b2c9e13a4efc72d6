"""Tells a real breach of a learned expectation from what ordinary data can do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from foldwise.validation.frame import size_view
from foldwise.validation.rules import FEWEST_ROWS, Expectation, is_edited, spreads_of

EXPECTED_CLASS_ROWS = 10
_FEWEST_LEVEL_ROWS = 10
_FEWEST_ODD_ROWS = 5
_SMALLER_SHARE = 0.25
_LARGER_SHARE = 0.05
_RUN_FACTOR = 4  # a value may last this many times longer than any did in the first table
_UNLIKELY = 1e-4
_CLEAR_GAP = 0.15  # between two distributions, as Kolmogorov and Smirnov measure it


@dataclass(frozen=True)
class Sample:
    """The rows under test."""

    frame: pd.DataFrame
    suite: list[Expectation]
    is_whole: bool  # a table to train on, as opposed to a batch or the rows added to one
    own: pd.DataFrame | None = None  # the same rows, for users' own expectations

    def of_added(self, rows: np.ndarray, suite: list[Expectation]) -> "Sample":
        """Just the rows that were added, which need not look like a whole table."""
        own = None if self.own is None else self.own[rows].reset_index(drop=True)
        return Sample(self.frame[rows].reset_index(drop=True), suite, False, own)


def is_luck(expectation: Expectation, sample: Sample) -> bool:
    """Whether ordinary data could fail a learned expectation in this way."""
    frame = sample.frame
    meta = expectation["meta"]
    column = expectation["kwargs"].get("column")
    cells = frame[column].dropna() if column in frame else pd.Series()
    match meta.get("rule"):
        case "blanks":
            ordinary = min(1 - meta["filled"] + 0.1, 1)
            return bool(bdtrc(len(frame) - len(cells) - 1, len(frame), ordinary) > 0.002)
        case "type":
            return bool((~cells.isin(meta["learned"]["value_set"])).sum() == 1 < len(cells))
        case "classes":
            return not lost_classes(expectation, cells)
        case "renamed":
            # A new class is ordinary, unless an old one all but vanished as it came.
            expected = np.array(meta["shares"]) * len(cells)
            counts = cells.value_counts().reindex(meta["learned"]["value_set"], fill_value=0)
            return not ((expected >= EXPECTED_CLASS_ROWS) & (counts < expected / 10)).any()
        case "huge":
            return bool((cells > meta["learned"]["max_value"]).sum() < _FEWEST_ODD_ROWS)
        case "sign":
            # Frost is as likely as a flipped sign, unless the sizes are the usual ones.
            is_alike = 1 / 2 < cells.abs().median() / meta["median"] < 2
            return not (is_alike and len(cells) >= _FEWEST_ODD_ROWS)
        case "units" if not sample.is_whole and _could_be_a_segment(meta, cells):
            return True
        case "units":
            return not _changed_units(
                meta, frame[column.removesuffix(size_view(""))].dropna(), cells
            )
        case "constant":
            return not _became_constant(meta, cells, sample.is_whole)
        case "unknown":
            return not _has_other_levels(meta, cells, sample.is_whole)
        case "swapped":
            return swapped_with(expectation, sample) is None
        case "drift":
            middle = (meta["learned"]["min_value"] + meta["learned"]["max_value"]) / 2
            error = meta["spread"] * np.sqrt(1 / max(len(cells), 1) + 1 / meta["rows"])
            return not abs(cells.mean() - middle) > 4 * error
    return False


def lost_classes(expectation: Expectation, cells: pd.Series) -> list[Any]:
    wanted = expectation["kwargs"]["value_set"]
    present = set(cells.unique())
    shares = [np.inf] * len(wanted) if is_edited(expectation) else expectation["meta"]["shares"]
    return [
        label
        for label, share in zip(wanted, shares, strict=True)
        if label not in present and share * len(cells) >= EXPECTED_CLASS_ROWS
    ]


def _changed_units(meta: dict[str, Any], cells: pd.Series, sizes: pd.Series) -> bool:
    if sizes.empty:
        return False
    shift = np.log(sizes.median() / meta["median"])
    # 1.25 is a median's standard error over a mean's.
    if abs(shift) < 3.5 * 1.25 * meta["log_spread"] * np.sqrt(1 / len(sizes) + 1 / meta["rows"]):
        return False
    spread = spreads_of(cells, sizes)["spread"]
    if len(sizes) < 10 or not meta["spread"] or (not spread and meta["spread"] < meta["median"]):
        return True
    # New units stretch the spread as well; a season only moves the middle.
    return bool(spread > 3 * meta["spread"] if shift > 0 else 0 < spread < meta["spread"] / 3)


def _could_be_a_segment(meta: dict[str, Any], sizes: pd.Series) -> bool:
    """New customers have small totals, but few below the first table's smallest."""
    if "extremes" not in meta:
        return False
    smallest, largest = meta["extremes"]
    return bool(
        (sizes < smallest).mean() < _SMALLER_SHARE and (sizes > largest).mean() < _LARGER_SHARE
    )


def _became_constant(meta: dict[str, Any], cells: pd.Series, is_whole: bool) -> bool:
    """A batch may be one segment or one season, but no amount is a segment of zeros."""
    if cells.empty or meta["commonest"] ** len(cells) > _UNLIKELY:
        return False
    if is_whole:
        return bool(len(cells) >= FEWEST_ROWS and len(cells) > meta["run"])
    if meta["segment"]:
        return False
    lowest, highest = meta["extremes"]
    value = cells.iloc[0]
    is_unheard_of = not lowest <= value <= highest
    if len(cells) < (_FEWEST_ODD_ROWS if is_unheard_of else FEWEST_ROWS):
        return False
    return bool((is_unheard_of or value == 0) and len(cells) > _RUN_FACTOR * meta["run"])


def _has_other_levels(meta: dict[str, Any], cells: pd.Series, is_whole: bool) -> bool:
    """Levels that come in turn, as quarters do, are always new in new rows."""
    unknown = cells[~cells.isin(meta["learned"]["value_set"])]
    comes_in_turn = meta["run"] >= FEWEST_ROWS and len(unknown) <= _RUN_FACTOR * meta["run"]
    if len(cells) < _FEWEST_LEVEL_ROWS or (
        comes_in_turn and unknown.nunique() == 1 and not is_whole
    ):
        return False
    # The share of levels that were seen once is the chance of a new one (Good, 1953).
    ordinary = min(meta["singles"] + 0.1, 1)
    return bool(bdtrc(len(unknown) - 1, len(cells), ordinary) < _UNLIKELY)


def swapped_with(expectation: Expectation, sample: Sample) -> str | None:
    """The column whose numbers this one holds, if that holds this one's."""
    frame = sample.frame

    def gap(name: str, learned: Expectation) -> float:
        return _gap(frame[name].dropna().to_numpy(), np.array(learned["meta"]["profile"]))

    def has_moved(one: Expectation) -> bool:
        name = one["kwargs"]["column"]
        rows = frame[name].count() if name in frame else 0
        by_chance = 2 * np.sqrt(1 / max(rows, 1) + 1 / one["meta"]["rows"])
        return bool(rows >= FEWEST_ROWS and gap(name, one) > max(_CLEAR_GAP, by_chance))

    if not has_moved(expectation):
        return None
    name = expectation["kwargs"]["column"]
    for other in sample.suite:
        if (other["meta"] or {}).get("rule") == "swapped" and other is not expectation:
            partner = other["kwargs"]["column"]
            if partner != name and partner in frame and frame[partner].count():
                crosswise = max(gap(name, other), gap(partner, expectation))
                straight = min(gap(name, expectation), gap(partner, other))
                if crosswise < straight / 2 and has_moved(other):
                    return str(partner)
    return None


def _gap(cells: np.ndarray, profile: np.ndarray) -> float:
    """The largest difference between the shares of each that lie below a value."""
    cells = np.sort(cells[:: len(cells) // 2000 + 1])
    sides: list[Any] = ["left", "right"]
    gaps = [
        np.searchsorted(cells, profile, side) / len(cells)
        - np.searchsorted(profile, profile, side) / len(profile)
        for side in sides
    ]
    return float(np.abs(gaps).max())
