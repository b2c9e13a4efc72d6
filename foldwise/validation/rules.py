"""Learns a suite's expectations, and tells a real breach from the luck of a small batch.

Each learned expectation keeps its `rule`, its `learned` arguments and a few figures in `meta`.
Once a user edits its arguments, it applies exactly as written.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.predictor.columns import Column
from foldwise.validation.frame import size_view, type_view

Expectation = dict[str, Any]
UNIT_FACTOR = 5  # halfway, for a ratio, between ordinary change and a tenfold one
EXPECTED_CLASS_ROWS = 10
_MOST_LISTED_LEVELS = 50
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
    kinds = frame[type_view(name)].dropna()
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
        yield from _learn_amounts(name, cells, frame[size_view(name)].dropna())
    elif column.role == "category" and cells.nunique() <= _MOST_LISTED_LEVELS:
        levels = sorted(cells.unique())
        yield _expect("column_distinct_values_to_be_in_set", "levels", name, value_set=levels)


def _counts_up(cells: pd.Series) -> bool:
    """Counters and running totals outgrow any bound."""
    steps = np.diff(cells.to_numpy())
    return bool(len(steps) > 5 and (steps >= 0).all() and np.median(steps) > 0 == (cells % 1).max())


def _learn_amounts(name: str, cells: pd.Series, sizes: pd.Series) -> Iterator[Expectation]:
    if len(sizes) >= 3:
        median = sizes.median()
        figures = {"median": _short(median), "rows": len(sizes), **_spreads(cells, sizes)}
        low = _short(median / UNIT_FACTOR)
        high = _short(median * UNIT_FACTOR)
        kind = "column_median_to_be_between"
        view = size_view(name)
        yield _expect(kind, "units", view, figures, min_value=low, max_value=high)
    if len(cells) > 1 and (spread := cells.std()) > 0:
        mean = cells.mean()
        figures = {"spread": _short(spread), "rows": len(cells)}
        low, high = (float(f"{mean + side * spread / 2:.7g}") for side in (-1, 1))
        yield _expect(
            "column_mean_to_be_between", "drift", name, figures, min_value=low, max_value=high
        )


def _spreads(cells: pd.Series, sizes: pd.Series) -> dict[str, float]:
    low, high = cells[cells != 0].quantile([0.1, 0.9])
    return {"spread": _short(high - low), "log_spread": _short(np.log(sizes).std(ddof=0))}


def is_edited(expectation: Expectation) -> bool:
    kwargs = {key: value for key, value in expectation["kwargs"].items() if key != "column"}
    return bool((expectation.get("meta") or {}).get("learned") != kwargs)


def is_luck(expectation: Expectation, frame: pd.DataFrame) -> bool:
    """Whether ordinary data could fail a learned expectation in this way."""
    meta = expectation["meta"]
    column = expectation["kwargs"].get("column")
    cells = frame[column].dropna() if column in frame else pd.Series()
    match meta.get("rule"):
        case "blanks":
            ordinary = min(1 - meta["filled"] + 0.1, 1)
            return bool(stats.binom.sf(len(frame) - len(cells) - 1, len(frame), ordinary) > 0.002)
        case "type":
            return bool((~cells.isin(meta["learned"]["value_set"])).sum() == 1 < len(cells))
        case "classes":
            return not lost_classes(expectation, cells)
        case "renamed":
            # A new class is ordinary, unless an old one all but vanished as it came.
            expected = np.array(meta["shares"]) * len(cells)
            counts = cells.value_counts().reindex(meta["learned"]["value_set"], fill_value=0)
            return not ((expected >= EXPECTED_CLASS_ROWS) & (counts < expected / 10)).any()
        case "units":
            return not _changed_units(
                meta, frame[column.removesuffix(size_view(""))].dropna(), cells
            )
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
    spread = _spreads(cells, sizes)["spread"]
    if len(sizes) < 10 or not meta["spread"] or (not spread and meta["spread"] < meta["median"]):
        return True
    # New units stretch the spread as well; a season only moves the middle.
    return bool(spread > 3 * meta["spread"] if shift > 0 else 0 < spread < meta["spread"] / 3)
