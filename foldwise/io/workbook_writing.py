"""Writes a table as a spreadsheet, in which text stays text."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from numbers import Integral, Number
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from foldwise.errors import InputError

_SHEET_ROWS = 1_048_575
_SHEET_DIGITS = 15
_CELL_CHARACTERS = 32_767
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


def write_workbook(parts: Iterable[pd.DataFrame], columns: Sequence[Any], path: Path) -> None:
    """The `parts` are gone through twice."""
    numeric = _numeric_columns(parts, columns)
    with TemporaryDirectory() as folder:
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Sheet(book)
        sheet.append(columns)
        for frame in parts:
            for name in numeric:
                frame[name] = pd.to_numeric(frame[name].mask(frame[name] == ""))
            for row in zip(*(cells.tolist() for _, cells in frame.items()), strict=True):
                sheet.append(row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the system's own error


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet("predictions")
        self._formats = {kind: book.add_format({"num_format": _FORMATS[kind]}) for kind in _FORMATS}
        self._row = 0

    def append(self, values: Iterable[Any]) -> None:
        for column, value in enumerate(values):
            if isinstance(value, str):
                self._text(column, value)
            elif isinstance(value, float) and math.isfinite(value):
                self._sheet.write_number(self._row, column, value)
            elif not (pd.api.types.is_scalar(value) and pd.isna(value)):
                self._other(column, value)
        self._row += 1

    def _other(self, column: int, value: Any) -> None:
        is_long = isinstance(value, Integral) and abs(int(value)) >= 10**_SHEET_DIGITS
        kind = next((kind for kind in _FORMATS if isinstance(value, kind)), None)
        if isinstance(value, bool | np.bool_):
            self._sheet.write_boolean(self._row, column, value)
        elif isinstance(value, Number) and not is_long and np.isfinite(float(str(value))):
            self._sheet.write_number(self._row, column, value)
        elif kind and not getattr(value, "tzinfo", None) and getattr(value, "year", 1900) >= 1900:
            self._sheet.write_datetime(self._row, column, value, self._formats[kind])
        else:
            self._text(column, str(value))

    def _text(self, column: int, text: str) -> None:
        text = _CONTROLS.sub("\ufffd", text)
        if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        elif text:
            self._sheet.write_string(self._row, column, text)


def _numeric_columns(parts: Iterable[pd.DataFrame], columns: Sequence[Any]) -> set[Any]:
    """The columns of text that hold only numbers. A table that no sheet can hold is refused."""
    numeric = set(columns) - {"prediction"}
    rows = 0
    for frame in parts:
        rows += len(frame)
        texts = frame.select_dtypes(["str", "object"]).astype("str")
        longest = max((cells.str.len().max() for _, cells in texts.items()), default=0)
        if rows > _SHEET_ROWS or longest > _CELL_CHARACTERS:
            raise InputError(
                "The table has more rows or longer cells than a sheet holds. Use .csv."
            )
        numeric &= {name for name in frame.select_dtypes("str") if _are_numbers(frame[name])}
    return numeric


def _are_numbers(cells: pd.Series) -> bool:
    """Whether a sheet can hold the texts as numbers, and lose nothing. 007 and 12E3 are codes."""
    is_plain = cells.str.fullmatch(r"(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)?")
    return bool((is_plain & ~cells.str.match(f"-?[0-9]{{{_SHEET_DIGITS + 1}}}")).all())
