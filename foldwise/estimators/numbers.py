"""Numbers as people write them: 1,234.5, 1.234,5, $12, 45%, 268.73平米."""

import re

import numpy as np
import pandas as pd

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CNY|RMB|JPY|CHF)"
PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_UNIT = r"[^0-9 .,:;()+−-][^0-9]{0,11}?(?:[a-z][23])?"
WRITTEN = re.compile(
    rf"([-+−(]?) ?({CURRENCY}?) ?([-+−]?)"
    r"([.,]?[0-9](?:[0-9.,' ’]*[0-9])?)\.?([eE][-+]?[0-9]+)?"
    rf" ?({_UNIT})?\)?"
)


def _digits_pattern(decimal: str) -> re.Pattern[str]:
    gap = "[,' ’]" if decimal == "." else "[.' ’]"
    # Groups of two are India's lakhs and crores.
    whole = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}|[0-9]*"
    return re.compile(rf"({whole})(?:[{decimal}]([0-9]+))?")


DIGITS = {decimal: _digits_pattern(decimal) for decimal in ".,"}


def parse_number(text: str, decimal: str, unit: str) -> float:
    """One cell. `decimal` settles only what the cell leaves open, such as 1,234."""
    written = WRITTEN.fullmatch(text)
    if written is None:
        return np.nan
    lead, currency, sign, digits, exponent, suffix = written.groups("")
    mark = currency or suffix
    known = mark.casefold() in ("", "%", unit) or (not unit and re.fullmatch(CURRENCY, mark))
    other = "," if decimal == "." else "."
    parts = DIGITS[decimal].fullmatch(digits) or DIGITS[other].fullmatch(digits)
    if not known or parts is None or (currency and suffix) or (lead == "(") != text.endswith(")"):
        return np.nan
    value = float(f"0{re.sub('[^0-9]', '', parts[1])}.{parts[2] or 0}{exponent}")
    if suffix == "%":
        value = float(f"{value / 100:.15g}")
    return -value if (lead or sign) in ("-", "−", "(") else value


def parse_numbers(texts: pd.Series, decimal: str = ".", unit: str = "") -> np.ndarray:
    """Tidy cells as floats; NaN where a cell is no finite number."""
    plain = texts.str.fullmatch(PLAIN if decimal == "." else "[-+]?[0-9]+").to_numpy(bool)
    values = np.full(len(texts), np.nan)
    values[plain] = texts[plain].astype("float64")
    dressed = ~plain
    dressed[dressed] = texts[dressed].str.fullmatch(WRITTEN.pattern).to_numpy(bool)
    values[dressed] = [parse_number(text, decimal, unit) for text in texts[dressed].tolist()]
    return np.where(np.isfinite(values), values, np.nan)
