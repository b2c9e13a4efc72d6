"""What a column holds: numbers, dates, levels or free text."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from foldwise.errors import counted, quoted
from foldwise.io.table import lines_of
from foldwise.notes import Note, warning
from foldwise.predictor.columns import (
    Column,
    distinct_cells,
    holds_numbers,
    parse_column,
    parse_texts,
    plain_numbers,
)
from foldwise.predictor.dates import CLOCK, parse_dates
from foldwise.predictor.normalizer import MOST_LEVELS
from foldwise.predictor.numbers import CURRENCY, PLAIN, WRITTEN, magnitude_of, parse_numbers
from foldwise.predictor.words import UNSPACED, tokens
from foldwise.schema.conventions import Conventions

_SAMPLE = 2000
_DATE_NAME = re.compile(
    r"(?i)date|datum|fecha|day$|time|_(at|on|dt)$|日期|时间|日付"
    r"|^(dt|dob|born|joined|created|updated|opened|hired|started|ended|signup|since|due|when)$"
)
_INFINITE = r"(?i)[-+]?(inf|infinity|∞|[0-9.]+e\+?[0-9]{3,})"


@dataclass(frozen=True)
class Cells:
    """One column, with each distinct text looked at once."""

    raw: pd.Series
    codes: np.ndarray
    texts: pd.Series
    is_sampled: bool = False  # a long column of plain numbers, whose `texts` are a sample's

    @classmethod
    def of(cls, raw: pd.Series, missing: tuple[str, ...]) -> Self:
        if holds_numbers(raw):
            return cls(raw, np.zeros(len(raw), dtype=int), pd.Series([""]))
        looked_at = raw
        if len(raw) > 2 * _SAMPLE and not missing and (plain := plain_numbers(raw)) is not None:
            looked_at = raw.iloc[
                np.argsort(plain)[np.linspace(0, len(raw) - 1, _SAMPLE, dtype=int)]
            ]
        codes, texts = distinct_cells(looked_at, missing)
        return cls(raw, codes, pd.Series(texts, dtype="str"), looked_at is not raw)

    def parse(self, column: Column) -> np.ndarray | pd.Categorical:
        if holds_numbers(self.raw) or self.is_sampled:
            return parse_column(self.raw, column)
        return parse_texts(self.codes, self.texts.tolist(), column)

    def sample(self) -> pd.Series:
        """Filled cells, each as often as it occurs, chosen without regard to row order."""
        counts = np.bincount(self.codes, minlength=len(self.texts)) * (self.texts != "").to_numpy()
        order = self.texts.argsort().to_numpy()
        total = counts.sum()
        picks = np.linspace(0, total - 1, min(total, _SAMPLE), dtype=int)
        chosen = order[np.searchsorted(counts[order].cumsum(), picks, side="right")]
        return self.texts.iloc[chosen].reset_index(drop=True)

    def unread(self, values: np.ndarray | pd.Categorical) -> np.ndarray:
        """Which rows hold something that could not be read as a number or date."""
        if not isinstance(values, np.ndarray):
            return np.zeros(len(values), dtype=bool)
        if holds_numbers(self.raw):
            return np.asarray(np.isinf(self.raw.to_numpy(dtype="float64", na_value=np.nan)))
        if self.is_sampled:
            return np.asarray(np.isnan(values) & (self.raw.fillna("") != "").to_numpy())
        return np.asarray(np.isnan(values) & (self.texts != "").to_numpy()[self.codes])

    def stray_note(self, column: Column, values: np.ndarray | pd.Categorical) -> list[Note]:
        strays = self.raw[self.unread(values)]
        return [stray_note(column, strays, len(strays))] if len(strays) else []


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
    unit = _unit(sample)
    role = blank.role or _role(name, cells, sample, unit)
    if role == "number":
        return replace(blank, role=role, unit=unit, decimal=conventions.decimal(name))
    if role == "date":
        # 25.01.23 could be either, and 18.00.00 is no date.
        clocks = np.isfinite(parse_dates(sample, clock=True, serials=False)).sum()
        clock = bool(clocks > np.isfinite(parse_dates(sample)).sum())
        return replace(blank, role=role, clock=clock, day_first=conventions.day_first(name))
    lengths = sample[sample.str.fullmatch("[0-9]+")].str.len()
    padded = sample.str.fullmatch("0[0-9]+").any() and lengths.nunique() == 1
    return replace(blank, role=role, width=int(lengths.max()) if padded else 0)


def _role(name: str, cells: Cells, sample: pd.Series, unit: str) -> str:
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
    dates = np.isfinite(parse_dates(sample, serials=False)) | clocks
    if dates.mean() >= 0.8 and not sample.str.fullmatch(PLAIN).all():
        return "date"
    if sample.str.fullmatch("[0-9]+").mean() > 0.9 and sample.str.fullmatch("0[0-9]+").any():
        return "category"
    if _are_numbers(sample, np.isfinite(parse_numbers(sample, unit=unit))):
        return "number"
    return "text" if is_text(cells, sample) else "category"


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
        return bool(parsed.mean() >= 0.9 or (strays.nunique() <= 3 and parsed.mean() >= 0.3))
    # Among a few numbers, a word that recurs is a level too, as in 0, 1, 2, 3+.
    rare = strays.is_unique or parsed.mean() > 0.98
    return bool(rare and (parsed.mean() >= 0.9 or len(strays) == 1 < parsed.sum() - 1))


def _unit(sample: pd.Series) -> str:
    """The unit that most cells share. Currencies need none unless they differ."""
    written = [WRITTEN.fullmatch(text) for text in sample[~sample.str.fullmatch(PLAIN)].tolist()]
    marks = Counter(match[2] or match[6] for match in written if match and (match[2] or match[6]))
    marks.pop("%", None)
    if len(marks) == 1 and marks.total() >= 0.98 * len(sample):
        mark = next(iter(marks))
        return "" if re.fullmatch(CURRENCY, mark) else mark.casefold()
    # Among bare numbers or other magnitudes, 万 multiplies and is no unit.
    bare = Counter(magnitude_of(mark.casefold())[1] for mark in marks.elements())
    bare.pop("", None)
    if not bare:
        return ""
    mark = max(sorted(bare), key=bare.__getitem__)
    if re.fullmatch(CURRENCY, mark.upper()):
        return mark if len(bare) > 1 else ""
    return mark if bare[mark] * 2 >= len(sample) and bare[mark] >= 0.9 * bare.total() else ""


def is_text(cells: Cells, sample: pd.Series) -> bool:
    """Whether the cells are free text: several words each, which recur from cell to cell."""
    words = sample.str.count(rf"[{UNSPACED}]{{1,2}}|[^ {UNSPACED}]+")
    if (words > 1).mean() < 0.5:
        return False
    filled = cells.texts[cells.texts != ""]
    distinct = filled.str.lower().nunique()
    rows_each = (cells.texts != "").to_numpy()[cells.codes].sum() / distinct
    if distinct <= MOST_LEVELS and (rows_each >= 2 or words.mean() < 3):
        return False
    if rows_each >= 20 and words.mean() < 5:
        return False
    bags = [{word for word in tokens(text) if word.isalpha()} for text in sample.unique().tolist()]
    spread = Counter(word for bag in bags for word in bag)
    # A word in every cell, as in "Order 17", says nothing.
    telling = {word for word, count in spread.items() if 1 < count < 0.95 * len(bags)}
    return bool(np.mean([not telling.isdisjoint(bag) for bag in bags]) >= 0.5)
