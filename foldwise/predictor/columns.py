"""How one column is read. A cell's value depends on the cell and the `Column` alone."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from .dates import Calendar, parse_dates
from .numbers import Spelling, parse_numbers

# "None" is absent on purpose: it is often a level.
BLANKS = (
    *("", "?", "na", "n/a", "nan", "-nan", "null", "<na>", "nat", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"),
)
_BLANKS = frozenset(BLANKS)
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+")
EXPONENT_CODE = re.compile("[0-9]{2,}[Ee][0-9]{1,2}")  # nobody writes an amount so
_FEW_CELLS = 20  # are quicker read one by one


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    header: str = ""  # the name as `pandas.read_csv` gives it, padding included
    missing: tuple[str, ...] = ()
    decimal: str | None = None  # None: training had no cell like 1,234 that needed it
    unit: str = ""
    day_first: bool | None = None  # None: training had no cell like 01/02/2024
    clock: bool = False
    width: int = 0  # codes such as 001, which pandas and spreadsheets turn into 1
    # See `Spelling` and `Calendar`.
    millions: bool = False
    rough: bool = False
    strict: bool = False
    year_first: bool = False
    century_cut: int = 69
    keeps_na: bool = False  # NA is a class here, such as North America

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.decimal or ".", self.unit, self.millions, self.rough, self.strict)

    @property
    def calendar(self) -> Calendar:
        return Calendar(bool(self.day_first), self.year_first, self.clock, self.century_cut)


def name_key(name: object) -> str:
    """A column's name without the differences that people don't mean."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def tidy(text: str) -> str:
    """A cell in one Unicode form, with single spaces and no padding."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.replace("\0", "").split())


def _written(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if not isinstance(value, float | np.floating | Decimal):
        return str(value)
    text = str(value).removesuffix(".0")
    # A fourth decimal keeps a true number from being read as 1.234 thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def distinct_cells(
    cells: pd.Series, missing: tuple[str, ...] = (), keeps_na: bool = False
) -> tuple[np.ndarray, list[str]]:
    """Each row's position in a list of tidy texts, where a missing cell is the empty text."""
    if cells.dtype == object:
        cells = cells.map(_written, na_action="ignore").astype("str")
    if len(cells) == 1:
        (value,) = cells.tolist()
        codes, values = (np.array([-1]), []) if pd.isna(value) else (np.array([0]), [value])
    else:
        codes, uniques = pd.factorize(cells)
        values = uniques.tolist()
    texts = [tidy(_written(value)) for value in values] + [""]
    blanks = (_BLANKS - {"na"} if keeps_na else _BLANKS) | set(map(name_key, missing))
    texts = ["" if text.lower() in blanks else text for text in texts]
    if missing:
        is_marked = np.isin(parse_numbers(texts), parse_numbers(missing))
        texts = ["" if marked else text for text, marked in zip(texts, is_marked, strict=True)]
    return codes % len(texts), texts


def level_key(text: str, width: int = 0) -> str:
    """One spelling for each level: Yes and yes, 2 and 2.0."""
    key = text.lower()
    if "." in key and _FRACTION.fullmatch(key):
        key = key.rstrip("0").rstrip(".")
    if "e" in key and EXPONENT_CODE.fullmatch(key):
        key = _written(float(key))  # as pandas would have read it
    return key.zfill(width) if width and key.isascii() and key.isdigit() else key


def in_seconds(cells: pd.Series) -> pd.Series:
    """Durations as numbers; any other column as it is."""
    return cells.dt.total_seconds() if pd.api.types.is_timedelta64_dtype(cells) else cells


def holds_numbers(cells: pd.Series) -> bool:
    """Whether the cells are numbers already, as they are in Parquet or a DataFrame."""
    return bool(pd.api.types.is_any_real_numeric_dtype(cells.dtype))


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The values, if every cell is empty or a finite number as Python writes it. It is quick."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return None
    texts = pyarrow.array(cells, from_pandas=True)
    try:
        texts = pyarrow.compute.if_else(pyarrow.compute.equal(texts, ""), None, texts)
        texts[:_FEW_CELLS].cast(pyarrow.float64())  # Arrow takes long to refuse a long column
        numbers = texts.cast(pyarrow.float64())
    except pyarrow.ArrowException:
        return None
    values = np.array(numbers.to_numpy(zero_copy_only=False))
    return values if np.isfinite(values).sum() == len(values) - numbers.null_count else None


def parse_column(cells: pd.Series, column: Column) -> np.ndarray | pd.Categorical:
    """Floats for numbers and dates (NaN if missing); a Categorical for the rest ("" if missing)."""
    is_plain = column.role == "number" and column.decimal != "," and not column.missing
    if is_plain and len(cells) > _FEW_CELLS and (plain := plain_numbers(cells)) is not None:
        return plain
    if column.role == "number" and holds_numbers(cells):
        values = cells.to_numpy(dtype="float64", na_value=np.nan)
        is_known = np.isfinite(values)
        if column.missing:
            is_known &= ~np.isin(values, parse_numbers(column.missing))
        return np.where(is_known, values, np.nan)
    return parse_texts(*distinct_cells(cells, column.missing, column.keeps_na), column)


def parse_texts(codes: np.ndarray, texts: list[str], column: Column) -> np.ndarray | pd.Categorical:
    """The second half of `parse_column`, for callers that hold the distinct cells."""
    if column.role == "number":
        return parse_numbers(texts, column.spelling)[codes]
    if column.role == "date":
        return parse_dates(texts, column.calendar)[codes]
    keys = texts if column.role == "text" else [level_key(text, column.width) for text in texts]
    levels = tuple(sorted(set(keys)))
    positions = {level: position for position, level in enumerate(levels)}
    merged = np.array([positions[key] for key in keys])
    kind = _few_levels(levels) if len(levels) <= _FEW_CELLS else _dtype_of(levels)
    return pd.Categorical.from_codes(merged[codes], dtype=kind, validate=False)


def _dtype_of(levels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


# A server meets the same few levels in request after request.
_few_levels = lru_cache(maxsize=4096)(_dtype_of)
