"""What a column holds: numbers, dates, levels or free text."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from foldwise.errors import counted, quoted
from foldwise.io.table import lines_of
from foldwise.notes import Note, warning
from foldwise.predictor.columns import (
    EXPONENT_CODE,
    Column,
    distinct_cells,
    holds_numbers,
    parse_column,
    parse_texts,
    plain_numbers,
)
from foldwise.predictor.dates import CLOCK, Calendar, parse_dates
from foldwise.predictor.normalizer import MOST_LEVELS
from foldwise.predictor.numbers import PLAIN, WRITTEN, parse_numbers
from foldwise.predictor.words import UNSPACED, tokens
from foldwise.schema.amounts import with_amounts
from foldwise.schema.conventions import Conventions
from foldwise.schema.years import with_years

_SAMPLE = 2000
_DATE_NAME = re.compile(
    r"(?i)date|datum|fecha|day$|time|_(at|on|dt)$|日期|时间|日付"
    r"|^(dt|dob|born|joined|created|updated|opened|hired|started|ended|signup|since|due|when)$"
)
_VERSION_NAME = re.compile(r"(?i)version|(?:^|[^a-z])ver(?:$|[^a-z])|firmware|build|版本")
_MOST_DIGITS = 15  # a float holds no more
_MOST_STRAY_WORDS = 12
_INFINITE = r"(?i)[-+]?(inf|infinity|∞|[0-9.]+e\+?[0-9]{3,})"


@dataclass(frozen=True)
class Cells:
    """One column, with each distinct text looked at once."""

    raw: pd.Series
    codes: np.ndarray
    texts: pd.Series
    is_sampled: bool = False  # a long column of plain numbers, whose `texts` are a sample's

    @classmethod
    def of(cls, raw: pd.Series, missing: tuple[str, ...], keeps_na: bool = False) -> Self:
        if holds_numbers(raw):
            return cls(raw, np.zeros(len(raw), dtype=int), pd.Series([""]))
        looked_at = raw
        if len(raw) > 2 * _SAMPLE and not missing and (plain := plain_numbers(raw)) is not None:
            looked_at = raw.iloc[
                np.argsort(plain)[np.linspace(0, len(raw) - 1, _SAMPLE, dtype=int)]
            ]
        codes, texts = distinct_cells(looked_at, missing, keeps_na)
        return cls(raw, codes, pd.Series(texts, dtype="str"), looked_at is not raw)

    @cached_property
    def is_filled(self) -> np.ndarray:
        """For each text."""
        return np.asarray(self.texts != "")

    def parse(self, column: Column) -> np.ndarray | pd.Categorical:
        if holds_numbers(self.raw) or self.is_sampled:
            return parse_column(self.raw, column)
        return parse_texts(self.codes, self.texts.tolist(), column)

    def counts(self) -> pd.Series:
        """How many rows hold each text."""
        return pd.Series(np.bincount(self.codes, minlength=len(self.texts)))

    def sample(self) -> pd.Series:
        """Filled cells, each as often as it occurs, chosen without regard to row order."""
        counts = np.bincount(self.codes, minlength=len(self.texts)) * self.is_filled
        order = self.texts.array.argsort()
        total = counts.sum()
        picks = np.linspace(0, total - 1, min(total, _SAMPLE), dtype=int)
        chosen = order[np.searchsorted(counts[order].cumsum(), picks, side="right")]
        return pd.Series(self.texts.array.take(chosen))

    def unread(self, values: np.ndarray | pd.Categorical) -> np.ndarray:
        """Which rows hold something that could not be read as a number or date."""
        if not isinstance(values, np.ndarray):
            return np.zeros(len(values), dtype=bool)
        if holds_numbers(self.raw):
            return np.asarray(np.isinf(self.raw.to_numpy(dtype="float64", na_value=np.nan)))
        if self.is_sampled:
            return np.asarray(np.isnan(values) & (self.raw.fillna("") != "").to_numpy())
        return np.asarray(np.isnan(values) & self.is_filled[self.codes])

    def stray_note(self, column: Column, values: np.ndarray | pd.Categorical) -> list[Note]:
        unread = self.unread(values)
        return [stray_note(column, self.raw[unread], int(unread.sum()))] if unread.any() else []


def stray_note(column: Column, first: pd.Series, count: int) -> Note:
    """The note on `count` unreadable cells, of which these are the first."""
    kind = "a date" if column.role == "date" else "a finite number"
    shown = quoted([str(cell)[:30] for cell in first.head(50).astype(str).unique()[:3]])
    text = (
        f'Read {counted(count, "cell")} of "{column.name}" as missing for not being '
        f"{kind}: {shown} ({lines_of(first.index[:4])})."
    )
    return warning("unreadable_cells", text, column.name)


def infer(blank: Column, cells: Cells, conventions: Conventions) -> Column:
    """Fills in how the column is read, and its role unless `blank` has one."""
    name = blank.name
    sample = cells.sample()
    if blank.role in ("", "number") and _are_plain_fractions(name, sample):
        return conventions.settled(replace(blank, role="number"))
    amounts = with_amounts(blank, sample)
    role = blank.role or _role(name, cells, sample, amounts)
    if role == "number":
        return conventions.settled(replace(amounts, role=role))
    if role == "date":
        # 25.01.23 could be either, and 18.00.00 is no date.
        clocks = np.isfinite(parse_dates(sample, Calendar(clock=True), serials=False)).sum()
        clock = bool(clocks > np.isfinite(parse_dates(sample)).sum())
        return conventions.settled(with_years(replace(blank, role=role, clock=clock), sample))
    lengths = sample[sample.str.fullmatch("[0-9]+")].str.len()
    padded = sample.str.fullmatch("0[0-9]+").any() and lengths.nunique() == 1
    return replace(blank, role=role, width=int(lengths.max()) if padded else 0)


def _are_plain_fractions(name: str, sample: pd.Series) -> bool:
    """The usual case, in which no other reading need be tried."""
    if _DATE_NAME.search(name) or _VERSION_NAME.search(name) or sample.empty:
        return False
    return bool(sample.str.fullmatch(r"-?[0-9]{1,15}\.[0-9]+").all())


def _role(name: str, cells: Cells, sample: pd.Series, amounts: Column) -> str:
    if _are_codes(name, cells, sample):
        return "category"
    if holds_numbers(cells.raw):
        whole = (
            cells.raw.dropna().head(_SAMPLE).astype("float64").astype(str).str.removesuffix(".0")
        )
        return "date" if _are_day_numbers(name, whole) else "number"
    sample = sample[~sample.str.fullmatch(_INFINITE)]
    if sample.empty:
        return "number"
    if sample.str.fullmatch("[0-9]+(?:[.,][0-9]+)?").all() and _are_day_numbers(name, sample):
        return "date"
    if sample.str.fullmatch(PLAIN).all() and not sample.str.fullmatch("0[0-9]+").any():
        return "number"
    clocks = sample.str.lower().str.fullmatch(CLOCK).to_numpy(bool)
    calendar = with_years(amounts, sample).calendar
    dates = np.isfinite(parse_dates(sample, calendar, serials=False)) | clocks
    if dates.mean() >= 0.8 and not sample.str.fullmatch(PLAIN).all():
        return "date"
    if sample.str.fullmatch("[0-9]+").mean() > 0.9 and sample.str.fullmatch("0[0-9]+").any():
        return "category"
    if _are_numbers(sample, np.isfinite(parse_numbers(sample, amounts.spelling))):
        return "number"
    return "text" if is_text(cells, sample) else "category"


def _are_codes(name: str, cells: Cells, sample: pd.Series) -> bool:
    """Whether cells that would pass for numbers or dates are long codes, parts or versions."""
    if holds_numbers(cells.raw):
        is_whole = pd.api.types.is_integer_dtype(cells.raw) and cells.raw.notna().any()
        return bool(
            is_whole and cells.raw.min() >= 10**_MOST_DIGITS and not _DATE_NAME.search(name)
        )
    if sample.empty:
        return False
    if sample.str.fullmatch(f"[0-9]{{{_MOST_DIGITS + 1},}}[Xx]?").mean() > 0.9:
        return not _DATE_NAME.search(name)
    if sample.str.fullmatch(EXPONENT_CODE.pattern).mean() > 0.01:
        return not sample.str.contains(".", regex=False).any()
    dotted = sample.str.fullmatch(r"v?[0-9]{1,2}(?:\.[0-9]{1,3}){1,3}").mean() > 0.9
    if dotted and _VERSION_NAME.search(name) and not _DATE_NAME.search(name):
        return True
    # Dates would reach the tenth of a month.
    return bool(
        len(sample) >= 20
        and sample.str.fullmatch(r"[0-9]\.[0-9]{1,2}\.[0-9]{1,2}").all()
        and sample.str[0].nunique() > 1
    )


def _are_day_numbers(name: str, sample: pd.Series) -> bool:
    """20240131, or under a name that says so, a spreadsheet's count of days."""
    shaped = len(sample) and sample.str.fullmatch("[0-9]{8}|[0-9]{5}(?:[.,][0-9]+)?").all()
    if not shaped or not np.isfinite(days := parse_dates(sample)).all():
        return False
    if sample.str.len().eq(8).all() and sample.str.isdigit().all():
        return bool(_DATE_NAME.search(name)) or sample.nunique() >= 10
    return bool(_DATE_NAME.search(name)) and days.min() > 0 and np.ptp(days) < 20_000


def _are_numbers(sample: pd.Series, parsed: np.ndarray) -> bool:
    strays = sample[~parsed]
    distinct = sample[parsed].nunique()
    if strays.empty:
        return True
    if distinct > 10:
        words = strays.nunique()
        has_few_words = words <= 3 or (words <= _MOST_STRAY_WORDS and 4 * words < distinct)
        in_other_units = strays.str.fullmatch(WRITTEN.pattern).mean() > 0.9 and parsed.mean() >= 0.6
        return bool(
            parsed.mean() >= 0.9 or (has_few_words and parsed.mean() >= 0.3) or in_other_units
        )
    # Among a few numbers, a word that recurs is a level too, as in 0, 1, 2, 3+.
    rare = strays.is_unique or parsed.mean() > 0.98
    return bool(rare and (parsed.mean() >= 0.9 or len(strays) == 1 < parsed.sum() - 1))


def is_text(cells: Cells, sample: pd.Series) -> bool:
    """Whether the cells are free text: several words each, which recur from cell to cell."""
    words = sample.str.count(rf"[{UNSPACED}]{{1,2}}|[^ {UNSPACED}]+")
    if (words > 1).mean() < 0.5:
        return False
    filled = cells.texts[cells.is_filled]
    distinct = filled.str.lower().nunique()
    rows_each = cells.is_filled[cells.codes].sum() / distinct
    if distinct <= MOST_LEVELS and (rows_each >= 2 or words.mean() < 3):
        return False
    if rows_each >= 20 and words.mean() < 5:
        return False
    bags = [{word for word in tokens(text) if word.isalpha()} for text in sample.unique().tolist()]
    spread = Counter(word for bag in bags for word in bag)
    # A word in every cell, as in "Order 17", says nothing.
    telling = {word for word, count in spread.items() if 1 < count < 0.95 * len(bags)}
    return bool(np.mean([not telling.isdisjoint(bag) for bag in bags]) >= 0.5)
