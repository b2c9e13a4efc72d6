"""Settles two-digit years: where they stand in a date, and which century they are of."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column
from foldwise.predictor.dates import parse_dates

BIRTH_NAME = re.compile("(?i)birth|born|dob|geburt|nacimiento|出生|生日|生年")
_THREE_PAIRS = r"^([0-9]{2})[-/.]([0-9]{1,2})[-/.]([0-9]{2})(?:[^0-9]|$)"
_FEWEST_DATES = 12
_DAYS_SPAN = 22  # days of the month spread at least this far, and a table's years seldom do


def with_years(column: Column, sample: pd.Series) -> Column:
    column = replace(column, year_first=_is_year_first(sample))
    early, late = (
        parse_dates(sample, replace(column, century_cut=cut).calendar) for cut in (0, 100)
    )
    days = early[np.isfinite(early) & (early != late)]
    if not len(days):
        return column
    if BIRTH_NAME.search(column.name):
        return replace(column, century_cut=date.today().year % 100 + 1)
    calendar_years = days.astype("int64").astype("datetime64[D]").astype("datetime64[Y]")
    years = np.unique(calendar_years.astype(int) + 1970 - 1900)
    # Years on both sides of the usual cut would end up a century apart. The widest gap is the cut.
    gaps = np.diff(years, prepend=years[-1] - 100)
    first = int(years[gaps.argmax()])
    if first < column.century_cut <= years[-1]:
        return replace(column, century_cut=max(first - int(gaps.max()) // 2, 0))
    return column


def _is_year_first(sample: pd.Series) -> bool:
    parts = sample.drop_duplicates().str.extract(_THREE_PAIRS).dropna().astype(int).to_numpy()
    if not len(parts):
        return False
    first, second, third = parts.T
    if not ((second <= 12) & (third >= 1) & (third <= 31)).mean() > 0.95:
        return False
    if np.mean((first > 31) | (first == 0)) > 0.05:
        return True
    return bool(len(parts) >= _FEWEST_DATES and np.ptp(third) >= _DAYS_SPAN > np.ptp(first) + 6)
