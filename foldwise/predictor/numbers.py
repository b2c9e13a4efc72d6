"""Numbers as people write them: 1,234.5, 1.234,5, $12, 45%, 268.73平米."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN = re.compile(PLAIN)
_WHOLE = re.compile("[-+]?[0-9]+")
_UNIT = r"[^0-9 .,:;()+−-][^0-9]{0,11}?(?:m[23])?|m[23]"
_MAGNITUDES = {"万亿": 1e12, "千万": 1e7, "百万": 1e6, "亿": 1e8, "万": 1e4, "k": 1e3}
_MAGNITUDE = re.compile(rf"({'|'.join(_MAGNITUDES)})(?![a-z])(.*)")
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


def magnitude_of(mark: str) -> tuple[float, str]:
    """万元 is 10,000 of 元."""
    match = _MAGNITUDE.fullmatch(mark)
    return (_MAGNITUDES[match[1]], match[2]) if match else (1.0, mark)


def parse_number(text: str, decimal: str, unit: str) -> float:
    """One cell. `decimal` settles only what the cell leaves open, such as 1,234."""
    written = WRITTEN.fullmatch(text)
    if written is None:
        return np.nan
    lead, currency, sign, digits, exponent, suffix = written.groups("")
    size, bare = magnitude_of(suffix.casefold())
    mark = currency or (suffix if size == 1 else bare)
    (unit_size, bare_unit) = magnitude_of(unit)
    known = mark.casefold() in ("", "%", bare_unit) or (not unit and re.fullmatch(CURRENCY, mark))
    other = "," if decimal == "." else "."
    parts = DIGITS[decimal].fullmatch(digits) or DIGITS[other].fullmatch(digits)
    if not known or parts is None or (currency and bare) or (lead == "(") != text.endswith(")"):
        return np.nan
    value = float(f"0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}{exponent}")
    # A bare number is taken to be in the column's unit already.
    factor = 0.01 if suffix == "%" else size / unit_size if suffix else 1
    if factor != 1:
        value = float(f"{value * factor:.15g}")
    return -value if (lead or sign) in ("-", "−", "(") else value


def parse_numbers(texts: Iterable[str], decimal: str = ".", unit: str = "") -> np.ndarray:
    """Tidy cells as floats; NaN where a cell is no finite number."""
    is_plain = (_PLAIN if decimal == "." else _WHOLE).fullmatch
    numbers = [
        float(text) if is_plain(text) else parse_number(text, decimal, unit)
        for text in listed(texts)
    ]
    values = np.array(numbers, dtype="float64")
    return np.where(np.isfinite(values), values, np.nan)


def listed(texts: Iterable[str]) -> list[str]:
    """pandas gives a list far quicker than it gives one cell after another."""
    return list(texts.tolist() if isinstance(texts, pd.Series) else texts)
