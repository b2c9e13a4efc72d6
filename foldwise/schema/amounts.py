"""How a column writes its amounts: their unit, their magnitudes, and whether they are rough."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from foldwise.predictor.columns import Column
from foldwise.predictor.numbers import AT_LEAST, CURRENCY, PLAIN, RANGE, WRITTEN
from foldwise.predictor.units import MILLIONS, family_of, magnitude_of, parts_of

_SHARED = 0.98  # of the cells
_DOMINANT = 0.6  # of the cells with a unit
_COMMON = 0.1
_WIDEST_RANGE = 20  # its high end over its low one; 12-345 is a code


def with_amounts(blank: Column, sample: pd.Series) -> Column:
    """The column with the way that its cells would be amounts."""
    texts = sample[~sample.str.fullmatch(PLAIN)].tolist()
    ends = {text: _ends(text) for text in set(texts)}
    is_rough = any(found != [text] for text, found in ends.items()) and not _are_codes(ends)
    if is_rough:
        texts = [ends[text][-1] for text in texts]
    written = [match for text in texts if (match := WRITTEN.fullmatch(text))]
    suffixes = {match[6].casefold() for match in written if match[6]}
    has_millions = bool(suffixes & MILLIONS.keys()) and suffixes <= {"k", *MILLIONS}
    if has_millions and (len(suffixes) > 1 or any(match[2] for match in written)):
        return replace(blank, millions=True, rough=is_rough)
    unit = _compound_unit(texts, len(sample)) or _unit(written, len(sample))
    if is_rough:
        _, unit = magnitude_of(unit)  # in 8000-1万, only one end is in 万
    return replace(blank, unit=unit, rough=is_rough)


def _ends(text: str) -> list[str]:
    """The two ends of a range, or the one amount."""
    if len(text) < 60 and (ends := RANGE.fullmatch(text)):
        return list(ends.groups()) if all(map(WRITTEN.fullmatch, ends.groups())) else [text]
    return [AT_LEAST.sub("", text)]


def _are_codes(ends: dict[str, list[str]]) -> bool:
    """Whether what looks like ranges is part numbers, telephone numbers or scores of matches."""
    pairs = [one for one in ends.values() if len(one) == 2 and "".join(one).isdigit()]
    odd = [
        (low, high)
        for low, high in pairs
        if high.startswith("0") or not int(low) < int(high) <= _WIDEST_RANGE * int(low) + 100
    ]
    return len(odd) > _COMMON * len(pairs)


def _compound_unit(texts: list[str], cells: int) -> str:
    """Seconds or inches, if cells are like 2h 25m or 5'7."""
    compounds = [parts for parts in map(parts_of, texts) if len(parts) > 1]
    if len(compounds) < _COMMON * cells or not compounds:
        return ""
    (units, _), *_ = Counter(frozenset(unit for _, unit in one) for one in compounds).most_common(1)
    family = family_of(set(units)) or {}
    return next((unit for unit in ("s", "in", "kg") if unit in family), "")


def _unit(written: list[re.Match[str]], cells: int) -> str:
    """The unit that most cells share. Currencies need none unless they differ."""
    marks = Counter(match[2] or match[6] for match in written if match[2] or match[6])
    marks.pop("%", None)
    if len(marks) == 1 and marks.total() >= _SHARED * cells:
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
    common = {unit for unit in bare if bare[unit] >= _COMMON * bare.total()}
    if len(common) > 1 and (family := family_of(common)) and bare.total() * 2 >= cells:
        return max(sorted(common), key=family.__getitem__)
    return mark if bare[mark] * 2 >= cells and bare[mark] >= _DOMINANT * bare.total() else ""
