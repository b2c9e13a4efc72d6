"""Learns a suite's expectations. `luck.py` tells a real breach of one from a small batch's luck.

Each learned expectation keeps its `rule`, its `learned` arguments and a few figures in `meta`.
Once a user edits its arguments, it applies exactly as written.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foldwise.predictor.columns import Column
from foldwise.validation.frame import size_view, type_view

Expectation = dict[str, Any]
UNIT_FACTOR = 5  # halfway, for a ratio, between ordinary change and a tenfold one
_HUGE = 10  # times the largest size in the first table
_MOST_LISTED_LEVELS = 50
FEWEST_ROWS = 20  # to show that a column became constant, or changed places with another
_FEW_VALUES = 10  # a batch may well be one segment of a column with no more
_QUANTILES = [0.1, 0.5, 0.9]
_QUANTILE_ROOM = 0.09
_PROFILE = np.linspace(0.025, 0.975, 20)
_CALENDAR = re.compile(r"(?i)^(month|mnth|day|hour|hr|week|weekday|minute|year|yr|月份?|日)$")


def _short(value: float) -> float:
    return float(f"{value:.4g}")


def _expect(kind: str, rule: str, column: str, figures: Any = None, **kwargs: Any) -> Expectation:
    return {
        "type": f"expect_{kind}",
        "kwargs": {"column": column, **kwargs},
        "meta": {"rule": rule, "learned": kwargs, **(figures or {})},
        "severity": "warning" if rule in ("drift", "levels") else "critical",
    }


def learn_column(frame: pd.DataFrame, column: Column, classes: bool) -> Iterator[Expectation]:
    name = column.name
    cells = frame[name].dropna()
    kinds = frame[type_view(name)].array.dropna()
    filled = len(cells) / len(frame)
    if filled >= 0.1:
        floor = round(max(filled - 0.25, filled / 2), 2)
        figures = {"filled": _short(filled)}
        yield _expect("column_values_to_not_be_null", "blanks", name, figures, mostly=floor)
    own = column.role if column.role in ("number", "date") else "text"
    share = float((kinds == own).mean()) if len(kinds) else 0
    if own != "text" or share >= 0.9:
        floor = 0.5 if own == "text" else round(max(share - 0.2, 0), 2)
        view = type_view(name)
        yield _expect("column_values_to_be_in_set", "type", view, value_set=[own], mostly=floor)
    if not classes and column.role in ("number", "category") and not _CALENDAR.match(name):
        yield from _learn_variety(name, cells, column.role)
    if classes:
        shares = cells.value_counts(normalize=True).sort_index()
        each = {"shares": list(map(_short, shares))}
        labels = shares.index.tolist()
        kind = "column_distinct_values_to_contain_set"
        yield _expect(kind, "classes", name, each, value_set=labels)
        kind = "column_values_to_be_in_set"
        yield _expect(kind, "renamed", name, each, value_set=labels, mostly=0.98)
        yield _expect("column_distinct_values_to_be_in_set", "levels", name, value_set=labels)
    elif column.role == "number" and not (_CALENDAR.match(name) or _counts_up(cells)):
        sizes = frame[size_view(name)].dropna()
        yield from _learn_amounts(name, cells.to_numpy(), sizes.to_numpy())
        yield from _learn_profile(name, cells)
    elif column.role == "category" and cells.nunique() <= _MOST_LISTED_LEVELS:
        shares = cells.value_counts(normalize=True).sort_index()
        levels = shares.index.tolist()
        each = {"shares": list(map(_short, shares))}
        yield _expect("column_distinct_values_to_be_in_set", "levels", name, each, value_set=levels)
        if len(cells) and not _CALENDAR.match(name):
            singles = float((cells.value_counts() == 1).sum() / len(cells))
            figures = {"singles": _short(singles), "run": _longest_run(cells)}
            kind = "column_values_to_be_in_set"
            yield _expect(kind, "unknown", name, figures, value_set=levels, mostly=0.5)


def _learn_variety(name: str, cells: pd.Series, role: str) -> Iterator[Expectation]:
    shares = cells.value_counts(normalize=True)
    if len(shares) > 1:
        is_segment = role == "category" or len(shares) <= _FEW_VALUES
        figures = {
            "commonest": _short(shares.iloc[0]),
            "run": _longest_run(cells),
            "segment": is_segment,
            "extremes": [cells.min(), cells.max()],
        }
        yield _expect(
            "column_unique_value_count_to_be_between", "constant", name, figures, min_value=2
        )


def _longest_run(cells: pd.Series) -> int:
    """For how many rows one value lasts. In a table in time order, a season lasts for many."""
    values = cells.to_numpy()
    return int(np.bincount(np.cumsum(np.r_[False, values[1:] != values[:-1]])).max())


def _counts_up(cells: pd.Series) -> bool:
    """Counters and running totals outgrow any bound."""
    steps = np.diff(cells.to_numpy())
    return bool(len(steps) > 5 and (steps >= 0).all() and np.median(steps) > 0 == (cells % 1).max())


def _learn_amounts(name: str, cells: np.ndarray, sizes: np.ndarray) -> Iterator[Expectation]:
    if len(sizes) >= 3:
        median = float(np.median(sizes))
        figures = {
            "median": _short(median),
            "rows": len(sizes),
            "extremes": [sizes.min(), sizes.max()],
            **spreads_of(cells, sizes),
        }
        low = _short(median / UNIT_FACTOR)
        high = _short(median * UNIT_FACTOR)
        kind = "column_median_to_be_between"
        view = size_view(name)
        yield _expect(kind, "units", view, figures, min_value=low, max_value=high)
        kind = "column_values_to_be_between"
        largest = _short(sizes.max() * _HUGE)
        yield _expect(kind, "huge", view, {"rows": len(sizes)}, max_value=largest, mostly=0.95)
        if cells.min() >= 0:
            yield _expect(kind, "sign", name, {"median": _short(median)}, min_value=0, mostly=0.1)
    if len(cells) > 1 and (spread := cells.std(ddof=1)) > 0:
        mean = cells.mean()
        figures = {"spread": _short(spread), "rows": len(cells)}
        low, high = (float(f"{mean + side * spread / 2:.7g}") for side in (-1, 1))
        yield _expect(
            "column_mean_to_be_between", "drift", name, figures, min_value=low, max_value=high
        )


def _learn_profile(name: str, cells: pd.Series) -> Iterator[Expectation]:
    if len(cells) < FEWEST_ROWS:
        return
    values = cells.to_numpy()
    ranges = np.quantile(
        values, np.add.outer(_QUANTILES, [-_QUANTILE_ROOM, _QUANTILE_ROOM])
    ).tolist()
    profile = np.quantile(values, _PROFILE, method="nearest").tolist()
    figures = {"profile": profile, "rows": len(cells)}
    terms = {"quantiles": _QUANTILES, "value_ranges": ranges}
    yield _expect(
        "column_quantile_values_to_be_between", "swapped", name, figures, quantile_ranges=terms
    )


def spreads_of(cells: ArrayLike, sizes: ArrayLike) -> dict[str, float]:
    values = np.asarray(cells)
    low, high = np.nanquantile(values[values != 0], [0.1, 0.9])
    return {"spread": _short(high - low), "log_spread": _short(np.log(sizes).std(ddof=0))}


def is_own(expectation: Expectation) -> bool:
    """Whether the user added it, and it is about the table's own columns and not a view."""
    terms = expectation["kwargs"]
    is_of_view = str(terms.get("column")).endswith((type_view(""), size_view("")))
    return not ((expectation.get("meta") or {}).get("rule") or is_of_view or "column_set" in terms)


def is_edited(expectation: Expectation) -> bool:
    kwargs = {key: value for key, value in expectation["kwargs"].items() if key != "column"}
    return bool((expectation.get("meta") or {}).get("learned") != kwargs)
