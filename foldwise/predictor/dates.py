"""Dates and clock times as people write them, read as days since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from .numbers import listed

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_YEAR = r"([0-9]{4}|[0-9]{2})"
_SMALL = r"([0-9]{1,2})"
_TIME = r"[0-9]{1,2}(?:[:.时点][0-9]{1,2}分?(?:[:.]?[0-9]{2}(?:[.,][0-9]+)?秒?)?)"
# Hours from UTC. Abbreviations that name several zones, such as CST and IST, are read as UTC.
_ZONES = {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "cet": 1}
_ZONES |= {"cest": 2, "eet": 2, "eest": 3, "bst": 1, "jst": 9, "kst": 9, "hkt": 8, "sgt": 8}
_ZONE = rf"z|(?:utc|gmt)?[-+][0-9]{{2}}:?(?:[0-9]{{2}})?|utc|gmt|cst|ist|{'|'.join(_ZONES)}"
_TAIL = rf"(?:(?:[ t,:]*?|,? at )(上午|下午)? ?({_TIME}) ?([ap]m)? ?({_ZONE})?)?"
# As C's ctime and Twitter write it, with the year last.
_YEAR_LAST = re.compile(rf"(\w+ \w+ [0-9]+) ({_TIME}(?: (?:{_ZONE}))?) ([0-9]{{4}})")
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
        (rf"{_MONTH}[- /']{_YEAR}", "my"),
        (r"([12][0-9]{3})[- /年]?(?:q|第?(?=[1-4]季度))([1-4])(?:季度)?", "yq"),
        (r"q([1-4])[- /]?([12][0-9]{3})", "qy"),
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


@dataclass(frozen=True)
class Calendar:
    """How one column writes its dates."""

    day_first: bool = False
    year_first: bool = False  # as in 22/11/13
    clock: bool = False
    century_cut: int = 69  # a two-digit year from this on is of the 1900s


def _zone_seconds(zone: str) -> int:
    digits = re.sub("[^0-9]", "", zone).ljust(4, "0")
    offset = (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if "-" in zone else 1)
    return offset + 3600 * _ZONES.get(zone, 0)


def _day_number(fields: tuple[str, ...], order: str, calendar: Calendar) -> float:
    if "?" in order and calendar.year_first and len(fields[-1]) == 2:
        order = "y md"
    elif "?" in order:
        swapped = int(fields[2 if calendar.day_first else 0]) > 12
        order = "d my" if calendar.day_first != swapped else "m dy"
    part = dict(zip(order, fields, strict=True))
    year = int(part["y"])
    if len(part["y"]) == 2:
        year += 2000 if year < calendar.century_cut else 1900
    if "q" in part:
        part["m"] = str(3 * int(part["q"]) - 2)
    month = _MONTHS.index(part["m"]) + 1 if part["m"] in _MONTHS else int(part["m"])
    try:
        return date(year, month, int(part.get("d", 1))).toordinal() - _EPOCH
    except ValueError:
        return np.nan


def _parse_date(text: str, calendar: Calendar, serials: bool) -> float:
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            return (datetime.fromisoformat(text) - _MIDNIGHT).total_seconds() / SECONDS_A_DAY
    if serials and _SERIAL.fullmatch(text):
        count = float(text.replace(",", "."))
        whole_seconds = round((count - _SERIAL_EPOCH) * SECONDS_A_DAY)
        return whole_seconds / SECONDS_A_DAY if _SERIALS[0] <= count <= _SERIALS[1] else np.nan
    halves = {"am": False, "pm": True, "上午": False, "下午": True}
    if calendar.clock:
        is_clock = re.fullmatch(CLOCK, text)
        return _seconds(text, halves.get(text[-2:])) / SECONDS_A_DAY if is_clock else np.nan
    if late := _YEAR_LAST.fullmatch(text):
        text = f"{late[1]} {late[3]} {late[2]}"
    for pattern, order in _SPELLINGS:
        if match := pattern.fullmatch(text):
            *fields, before, time, after, zone = match.groups("")
            seconds = _seconds(time, halves.get(before or after)) if time else 0
            day = _day_number(tuple(fields), order, calendar)
            return (day * SECONDS_A_DAY + seconds - _zone_seconds(zone)) / SECONDS_A_DAY
    return np.nan


def parse_dates(
    texts: Iterable[str], calendar: Calendar | None = None, serials: bool = True
) -> np.ndarray:
    """Tidy cells as days since 1970 (UTC, to the second); a clock time as its share of a day."""
    calendar = calendar or Calendar()
    cells = listed(texts)
    days = {text: _parse_date(text.lower(), calendar, serials) for text in set(cells)}
    return np.array([days[text] for text in cells], dtype="float64")
