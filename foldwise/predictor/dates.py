"""Dates and clock times as people write them, read as days since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime

import numpy as np

from .numbers import listed

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_YEAR = r"([0-9]{4}|[0-9]{2})"
_SMALL = r"([0-9]{1,2})"
_TIME = r"[0-9]{1,2}(?:[:.时点][0-9]{1,2}分?(?:[:.]?[0-9]{2}(?:[.,][0-9]+)?秒?)?)"
_TAIL = (
    rf"(?:[ t,]*?(上午|下午)? ?({_TIME}) ?([ap]m)? ?(z|utc|gmt|[-+][0-9]{{2}}:?(?:[0-9]{{2}})?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
OPEN_ORDER = rf"{_SMALL}([-/.]) ?{_SMALL}[-/.] ?{_YEAR}"
CLOCK = r"[0-9]{1,2}(?::[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?|\.[0-9]{2}\.[0-9]{2}) ?(?:[ap]m)?"

# Each spelling, with the order of its groups; "?" is a day or a month.
_SPELLINGS = [
    (re.compile(_WEEKDAY + pattern + _TAIL), order)
    for pattern, order in [
        (rf"([0-9]{{4}})[-/.年] ?{_SMALL}[-/.月] ?{_SMALL}[日号]?", "ymd"),
        (r"([12][0-9]{3})([01][0-9])([0-3][0-9])", "ymd"),
        (OPEN_ORDER, "? ?y"),
        (rf"{_SMALL}(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[-, /]*{_YEAR}", "dmy"),
        (rf"{_MONTH}[- /]{_SMALL}(?:st|nd|rd|th)?[-, /]+{_YEAR}", "mdy"),
        (rf"([12][0-9]{{3}})[-/年]{_SMALL}月?", "ym"),
        (rf"{_MONTH}[- /]([0-9]{{4}})", "my"),
        (rf"{_SMALL}[-/]([12][0-9]{{3}})", "my"),
    ]
]
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ t][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?")
_SERIAL = re.compile("[0-9]{5}(?:[.,][0-9]+)?")
_MIDNIGHT = datetime(1970, 1, 1)
_EPOCH = _MIDNIGHT.toordinal()
# Spreadsheets count days from 1899-12-30. These bounds are the years 1927 and 2119.
_SERIAL_EPOCH = 25_569
_SERIALS = (10_000, 80_000)
SECONDS_A_DAY = 86_400


def _seconds(clock: str, afternoon: bool | None) -> float:
    hour, minute, second = [*map(int, re.findall("[0-9]+", clock)), 0][:3]
    if hour > 24 or minute > 59 or second > 60:
        return np.nan
    if afternoon is not None:
        hour = hour % 12 + 12 * afternoon
    return hour * 3600 + minute * 60 + second


def _zone_seconds(zone: str) -> int:
    digits = re.sub("[^0-9]", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if zone[:1] == "-" else 1)


def _day_number(fields: tuple[str, ...], order: str, day_first: bool) -> float:
    if "?" in order:
        swapped = int(fields[2 if day_first else 0]) > 12
        order = "d my" if day_first != swapped else "m dy"
    part = dict(zip(order, fields, strict=True))
    year = int(part["y"])
    if len(part["y"]) == 2:
        year += 2000 if year < 69 else 1900
    month = _MONTHS.index(part["m"]) + 1 if part["m"] in _MONTHS else int(part["m"])
    try:
        return date(year, month, int(part.get("d", 1))).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _parse_date(text: str, day_first: bool, clock: bool, serials: bool) -> float:
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return (datetime.fromisoformat(text) - _MIDNIGHT).total_seconds() / SECONDS_A_DAY
    if serials and _SERIAL.fullmatch(text):
        count = float(text.replace(",", "."))
        whole_seconds = round((count - _SERIAL_EPOCH) * SECONDS_A_DAY)
        return whole_seconds / SECONDS_A_DAY if _SERIALS[0] <= count <= _SERIALS[1] else np.nan
    halves = {"am": False, "pm": True, "上午": False, "下午": True}
    if clock:
        is_clock = re.fullmatch(CLOCK, text)
        return _seconds(text, halves.get(text[-2:])) / SECONDS_A_DAY if is_clock else np.nan
    for pattern, order in _SPELLINGS:
        if match := pattern.fullmatch(text):
            *fields, before, time, after, zone = match.groups("")
            seconds = _seconds(time, halves.get(before or after)) if time else 0
            day = _day_number(tuple(fields), order, day_first)
            return (day * SECONDS_A_DAY + seconds - _zone_seconds(zone)) / SECONDS_A_DAY
    return np.nan


def parse_dates(
    texts: Iterable[str], day_first: bool = False, clock: bool = False, serials: bool = True
) -> np.ndarray:
    """Tidy cells as days since 1970 (UTC, to the second); a clock time as its share of a day."""
    cells = listed(texts)
    days = {text: _parse_date(text.lower(), day_first, clock, serials) for text in set(cells)}
    return np.array([days[text] for text in cells], dtype="float64")
