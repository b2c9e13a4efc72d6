"""Spreadsheets."""

import zipfile
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from io import BytesIO
from itertools import compress
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from foldwise.errors import InputError, one_line, quoted, suggestion
from foldwise.io.header import TOP_ROWS
from foldwise.io.layout import lay_out
from foldwise.io.limits import check_limit
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.notes import info
from foldwise.predictor.columns import name_key


def read_workbook(
    data: bytes, origin: str, options: ReadOptions, known: Collection[str], every_row: bool
) -> Table:
    try:
        if zipfile.is_zipfile(BytesIO(data)):
            parts = zipfile.ZipFile(BytesIO(data)).infolist()
            check_limit("bytes", sum(part.file_size for part in parts), f"{origin}, unpacked,")
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        names = _candidates(book, options.sheet, origin)
        sheets = {name: _rows(book, name, origin) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Can't read {origin} as a spreadsheet: {one_line(error)}. "
            "Save it again as xlsx or CSV, without a password."
        ) from None
    keys = set(map(name_key, known))

    def rank(name: str) -> tuple[int, int]:
        top = sheets[name].head(TOP_ROWS).to_numpy()
        named = max((len(keys & set(map(name_key, row))) for row in top), default=0)
        return named, int((sheets[name] != "").to_numpy().sum())

    chosen = max(sheets, key=rank)
    typed = sheets[chosen]
    table = lay_out(typed.map(_shown).astype("str"), origin, known, options.header, None, every_row)
    cells = typed.loc[table.cells.index, list(table.positions)]
    cells = cells.set_axis(table.cells.columns, axis=1).apply(_typed)
    notes = table.notes
    if others := [name for name, rows in sheets.items() if name != chosen and len(rows)]:
        text = f'Read the sheet "{chosen}", not {quoted(others)}; --sheet picks another.'
        notes = (info("sheet_chosen", text), *notes)
    blank = [name for name in cells if cells[name].isna().all() and name in table.headers]
    if blank and (names := _uncalculated(data, chosen, cells.index[:1], table, blank)):
        raise InputError(
            f"{quoted(names)} in {origin} holds formulas that were never calculated. Open the file "
            "in a spreadsheet program and save it again, or remove the column."
        )
    return replace(table, cells=cells, notes=notes)


def _uncalculated(
    data: bytes, sheet: str, lines: pd.Index, table: Table, blank: list[str]
) -> list[str]:
    """Those blank columns that begin with a formula without a saved value."""
    from openpyxl import load_workbook

    if b"xl/worksheets" not in data or lines.empty:
        return []
    first = int(lines[0])
    span = {"min_row": max(first - TOP_ROWS, 1), "max_row": first, "values_only": True}
    with closing(load_workbook(BytesIO(data), read_only=True)) as book:
        *above, row = book[sheet].iter_rows(**span)
    is_formula = [str(cell).startswith("=") for cell in row]
    headings = {name_key(cell) for one in above for cell in compress(one, is_formula)}
    return [name for name in blank if name_key(table.headers[name]) in headings]


def _candidates(book: CalamineWorkbook, wanted: str | None, origin: str) -> list[str]:
    names = book.sheet_names
    if wanted is None:
        shown = [
            one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible
        ]
        return shown or names
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if found := (by_number | {name_key(name): name for name in names}).get(name_key(wanted)):
        return [found]
    raise InputError(f'No sheet "{wanted}" in {origin}. {suggestion(wanted, names)}')


def _rows(book: CalamineWorkbook, name: str, origin: str) -> pd.DataFrame:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    check_limit("columns", sheet.width, origin)
    rows = pd.DataFrame(sheet.to_python(), dtype=object)
    top, left = sheet.start or (0, 0)
    # A cell that is merged downwards stands for each of its rows.
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if last > first >= top and 0 <= column - left < rows.shape[1] and first - top < len(rows):
            rows.iloc[first - top : last - top + 1, column - left] = rows.iat[
                first - top, column - left
            ]
    return rows.set_axis(rows.index + 1 + top)


def _shown(value: Any) -> str:
    value = value.total_seconds() if isinstance(value, timedelta) else value
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _typed(cells: pd.Series) -> pd.Series:
    """A column of numbers stays numbers, so that no spelling has to be guessed."""
    cells = cells.map(lambda one: one.total_seconds() if isinstance(one, timedelta) else one)
    cells = cells.astype(object).mask(cells == "", None)
    numeric = pd.api.types.infer_dtype(cells) in ("floating", "integer", "mixed-integer-float")
    if numeric:
        return cells.astype("float64").convert_dtypes()
    whole = [int(c) if isinstance(c, float) and c.is_integer() else c for c in cells.tolist()]
    return pd.Series(whole, cells.index, dtype=object)
