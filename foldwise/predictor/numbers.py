"""Numbers as people write them: 1,234.5, 1.234,5, $12, 45%, 268.73平米, 2h 25m, 24k-34k."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .units import family_of, magnitude_of, parts_of

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN = re.compile(PLAIN)
_LONGEST = 60  # characters
_WHOLE = re.compile("[-+]?[0-9]+")
RANGE = re.compile(
    r"([^-–~至到]*[0-9][^-–~至到]*?) ?(?:[-–~至到]| to ) ?([^-–~至到]*[0-9][^-–~至到]*)"
)
AT_LEAST = re.compile(r"(?: ?\+|以上)$")
_UNIT = r"[^0-9 .,:;()+−-][^0-9]{0,11}?(?:m[23])?|m[23]"
WRITTEN = re.compile(
    rf"[约~≈]?([-+−(]?) ?({CURRENCY}?) ?([-+−]?)"
    r"([.,]?[0-9](?:[0-9.,' ’]*[0-9])?)\.?([eE][-+]?[0-9]+)?"
    rf" ?({_UNIT})?\)?"
)


def _digits_pattern(decimal: str) -> re.Pattern[str]:
    gap = "[,' ’]" if decimal == "." else "[.' ’]"
    # Groups of two are India's lakhs and crores.
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]*"
    return re.compile(rf"({whole})(?:[{decimal}]([0-9]+))?")


DIGITS = {decimal: _digits_pattern(decimal) for decimal in ".,"}


@dataclass(frozen=True)
class Spelling:
    """How one column writes its numbers."""

    decimal: str = "."  # settles only what a cell leaves open, such as 1,234
    unit: str = ""
    millions: bool = False  # M and B are magnitudes
    rough: bool = False  # a range counts as its middle, and 100+ as 100
    strict: bool = False  # a cell with the other decimal mark is a slip


def parse_number(text: str, spelling: Spelling) -> float:
    """One cell, in the column's unit."""
    if len(text) > _LONGEST:
        return np.nan
    value = _one_amount(text, spelling)
    if np.isnan(value) and spelling.unit:
        value = _converted(parts_of(text), spelling.unit)
    if np.isnan(value) and spelling.rough:
        value = _middle(text, spelling)
    return value


def _one_amount(text: str, spelling: Spelling) -> float:
    written = WRITTEN.fullmatch(text)
    if written is None:
        return np.nan
    lead, currency, sign, digits, exponent, suffix = written.groups("")
    size, bare = magnitude_of(suffix.casefold(), spelling.millions)
    mark = currency or (suffix if size == 1 else bare)
    unit_size, bare_unit = magnitude_of(spelling.unit)
    is_known = mark.casefold() in ("", "%", bare_unit) or (
        not spelling.unit and re.fullmatch(CURRENCY, mark)
    )
    parts = DIGITS[spelling.decimal].fullmatch(digits)
    if parts is None and not spelling.strict:
        parts = DIGITS["," if spelling.decimal == "." else "."].fullmatch(digits)
    if parts is None or (currency and bare) or (lead == "(") != text.endswith(")"):
        return np.nan
    value = float(f"0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}{exponent}")
    if lead in ("-", "−", "(") or (sign in ("-", "−") and not lead):
        value = -value
    if not is_known:
        return _converted([(value, suffix.casefold())], spelling.unit)
    # A bare number is taken to be in the column's unit already.
    factor = 0.01 if suffix == "%" else size / unit_size if suffix else 1
    return value if factor == 1 else float(f"{value * factor:.15g}")


def _converted(parts: list[tuple[float, str]], unit: str) -> float:
    family = family_of({unit, *(own for _, own in parts)})
    if not parts or family is None:
        return np.nan
    return float(f"{sum(amount * family[own] for amount, own in parts) / family[unit]:.15g}")


def _middle(text: str, spelling: Spelling) -> float:
    if ends := RANGE.fullmatch(text):
        low, high = ends.groups()
        # In 24-34k, the k counts for both.
        if low[-1].isdigit() and (written := WRITTEN.fullmatch(high)) and written[6]:
            shared = low + written[6]
            low = shared if _one_amount(shared, spelling) < _one_amount(high, spelling) else low
        first, second = _one_amount(low, spelling), _one_amount(high, spelling)
        return (first + second) / 2 if first < second else np.nan
    return _one_amount(AT_LEAST.sub("", text), spelling)


def parse_numbers(texts: Iterable[str], spelling: Spelling | None = None) -> np.ndarray:
    """Tidy cells as floats; NaN where a cell is no finite number."""
    spelling = spelling or Spelling()
    is_plain = (_PLAIN if spelling.decimal == "." else _WHOLE).fullmatch
    numbers = [
        float(text) if is_plain(text) else parse_number(text, spelling) for text in listed(texts)
    ]
    values = np.array(numbers, dtype="float64")
    return np.where(np.isfinite(values), values, np.nan)


def listed(texts: Iterable[str]) -> list[str]:
    """pandas gives a list far quicker than it gives one cell after another."""
    return list(texts.tolist() if isinstance(texts, pd.Series) else texts)
