"""How one column is read. A cell's value depends on the cell and the `Column` alone."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute

from .dates import parse_dates
from .numbers import parse_numbers

# "None" is absent on purpose: it is often a level.
BLANKS = (
    *("", "?", "na", "n/a", "nan", "-nan", "null", "<na>", "nat", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"),
)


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


def name_key(name: object) -> str:
    """A column's name without the differences that people don't mean."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def tidy(texts: pd.Series) -> pd.Series:
    """Cells in one Unicode form, with single spaces and no padding."""
    texts = texts.astype("str")
    odd = texts.str.contains(r"[^ -~]|  ").to_numpy(bool)
    if odd.any():
        texts = texts.copy()
        texts[odd] = [
            " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())
            for text in texts[odd].tolist()
        ]
    return texts.str.strip()


def _written(value: object) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    text = str(value).removesuffix(".0")
    # A fourth decimal keeps a true number from being read as 1.234 thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def distinct_cells(cells: pd.Series, missing: tuple[str, ...] = ()) -> tuple[np.ndarray, pd.Series]:
    """Each row's position in a list of tidy texts, where a missing cell is the empty text."""
    if cells.dtype == object:
        cells = cells.map(_written, na_action="ignore").astype("str")
    codes, uniques = pd.factorize(cells)
    if not isinstance(cells.dtype, pd.StringDtype):
        uniques = [_written(value) for value in uniques.tolist()]
    texts = pd.concat([pd.Series(uniques, dtype="str"), pd.Series([""])], ignore_index=True)
    texts = tidy(texts)
    blank = texts.str.lower().isin([*BLANKS, *map(name_key, missing)]).to_numpy(bool)
    if missing:
        marks = parse_numbers(pd.Series(missing, dtype="str"))
        blank = blank | np.isin(parse_numbers(texts), marks)
    return codes % len(texts), texts.mask(blank, "")


def level_keys(texts: pd.Series, width: int = 0) -> pd.Series:
    """One spelling for each level: Yes and yes, 2 and 2.0."""
    keys = texts.str.lower()
    numeric = keys.str.fullmatch(r"-?[0-9]+\.[0-9]+")
    keys = keys.mask(numeric, keys[numeric].str.rstrip("0").str.rstrip("."))
    if width:
        digits = keys.str.fullmatch("[0-9]+")
        keys = keys.mask(digits, keys[digits].str.zfill(width))
    return keys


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
        numbers = texts.cast(pyarrow.float64())
    except pyarrow.ArrowException:
        return None
    values = np.array(numbers.to_numpy(zero_copy_only=False))
    return values if np.isfinite(values).sum() == len(values) - numbers.null_count else None


def parse_column(cells: pd.Series, column: Column) -> np.ndarray | pd.Categorical:
    """Floats for numbers and dates (NaN if missing); a Categorical for the rest ("" if missing)."""
    is_plain = column.role == "number" and column.decimal != "," and not column.missing
    if is_plain and (plain := plain_numbers(cells)) is not None:
        return plain
    if column.role == "number" and holds_numbers(cells):
        values = cells.to_numpy(dtype="float64", na_value=np.nan)
        is_known = np.isfinite(values)
        if column.missing:
            is_known &= ~np.isin(values, parse_numbers(pd.Series(column.missing, dtype="str")))
        return np.where(is_known, values, np.nan)
    return parse_texts(*distinct_cells(cells, column.missing), column)


def parse_texts(codes: np.ndarray, texts: pd.Series, column: Column) -> np.ndarray | pd.Categorical:
    """The second half of `parse_column`, for callers that hold the distinct cells."""
    if column.role == "number":
        return parse_numbers(texts, column.decimal or ".", column.unit)[codes]
    if column.role == "date":
        return parse_dates(texts, bool(column.day_first), column.clock)[codes]
    keys = texts if column.role == "text" else level_keys(texts, column.width)
    merged, levels = pd.factorize(keys, sort=True)
    return pd.Categorical.from_codes(merged[codes], levels)
