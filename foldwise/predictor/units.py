"""Units that convert into each other, and words for large numbers."""

import re

# Each unit's size in the smallest of its family. "m" is a metre or a minute, by its company.
FAMILIES: tuple[dict[str, float], ...] = (
    {"mg": 1e-3, "g": 1, "gr": 1, "kg": 1e3, "kgs": 1e3, "t": 1e6, "oz": 28.349523125}
    | {"lb": 453.59237, "lbs": 453.59237, "克": 1, "斤": 500, "公斤": 1e3, "千克": 1e3, "吨": 1e6},
    {"mm": 1, "cm": 10, "m": 1e3, "km": 1e6, "in": 25.4, '"': 25.4, "ft": 304.8, "'": 304.8}
    | {"mi": 1_609_344, "毫米": 1, "厘米": 10, "米": 1e3, "公里": 1e6, "千米": 1e6},
    {"ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "mins": 60, "minutes": 60, "h": 3600}
    | {"hr": 3600, "hrs": 3600, "hour": 3600, "hours": 3600, "d": 86_400, "day": 86_400}
    | {"days": 86_400, "秒": 1, "分": 60, "分钟": 60, "小时": 3600, "天": 86_400},
    {"m2": 1, "sqm": 1, "平米": 1, "平方米": 1, "平方": 1, "平": 1, "ha": 1e4, "公顷": 1e4}
    | {"sqft": 0.09290304, "ft2": 0.09290304},
    {"ml": 1, "cl": 10, "l": 1e3, "毫升": 1, "升": 1e3},
    {"kb": 1, "mb": 1024, "gb": 1024**2, "tb": 1024**3},
)
_MAGNITUDES = {"万亿": 1e12, "千万": 1e7, "百万": 1e6, "亿": 1e8, "万": 1e4, "k": 1e3}
MILLIONS = {"mn": 1e6, "mm": 1e6, "m": 1e6, "million": 1e6, "bn": 1e9, "b": 1e9, "billion": 1e9}
_MAGNITUDE = re.compile(rf"({'|'.join(_MAGNITUDES)})(?![a-z])(.*)")
_PART = r"""([0-9]++(?:\.[0-9]++)?) ?([^0-9 .,:+-]*)[ ,]*"""
_COMPOUND = re.compile(f"(?:{_PART}){{1,4}}")


def magnitude_of(mark: str, millions: bool = False) -> tuple[float, str]:
    """万元 is 10,000 of 元. Only with `millions` is M a million, and not a unit."""
    if millions and mark in MILLIONS:
        return MILLIONS[mark], ""
    match = _MAGNITUDE.fullmatch(mark)
    return (_MAGNITUDES[match[1]], match[2]) if match else (1.0, mark)


def family_of(units: set[str]) -> dict[str, float] | None:
    """The family that holds all of these units."""
    return next((family for family in FAMILIES if units <= family.keys()), None)


def parts_of(text: str) -> list[tuple[float, str]]:
    """The amounts and units in a cell such as 2h 25m or 5'7; none if it is something else."""
    text = text.casefold().replace("’", "'").replace("”", '"').replace("''", '"')
    if (
        len(text) > 40
        or not re.search("[0-9] ?[^0-9 .,:+-]", text)
        or not _COMPOUND.fullmatch(text)
    ):
        return []
    parts = [(float(amount), unit) for amount, unit in re.findall(_PART, text)]
    if len(parts) == 2 and not parts[1][1]:
        parts[1] = (parts[1][0], {"'": "in", "ft": "in", "h": "min"}.get(parts[0][1], ""))
    return parts
