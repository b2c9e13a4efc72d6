"""Opens whatever holds the table. The content decides the format, not the file's name."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError
from foldwise.io import delimited
from foldwise.io.contents import Contents
from foldwise.io.json_lines import are_json_lines, json_parts
from foldwise.io.layout import continued, lay_out
from foldwise.io.table import Table, joined
from foldwise.job import ReadOptions

_OTHER_FORMATS = [
    (r"(?i)(?:\s*+%.*\n)*\s*@relation\s", "an ARFF file", "Save it from Weka as CSV."),
    (
        r"(?i)\s*<(?:!doctype html|html|head|body|table|meta)\b",
        "an HTML page",
        "Open it in a spreadsheet program, and save it as xlsx or CSV.",
    ),
    (
        r"\s*<\?xml\b",
        "an XML file",
        "Open it in a spreadsheet program, and save it as xlsx or CSV.",
    ),
]


def read_file(
    file: Path | Contents,
    options: ReadOptions,
    known: Collection[str] = (),
    head: bool = False,
    separator: str | None = None,
) -> Table:
    """The table in a file; with `head`, only as much of a long one as shows its columns.

    `known` are column names that help to find the header and the sheet.
    """
    contents = Contents.of(file) if isinstance(file, Path) else file
    parts = read_parts(contents, options, known, separator, whole=not head)
    return next(parts) if head else joined(list(parts))


def read_parts(
    contents: Contents,
    options: ReadOptions,
    known: Collection[str] = (),
    separator: str | None = None,
    whole: bool = False,
    every_row: bool = False,
) -> Iterator[Table]:
    """The table in parts of bounded size. Only a last part that is also the first `is_whole`.

    With `whole`, a text file comes as one part. With `every_row`, totals and footnotes stay.
    """
    start = contents.start(8)
    # The byte after it begins a page, or the footer, and tells Parquet from a text about PAR1.
    if start.startswith(b"PAR1\x15"):
        from foldwise.io.parquet import parquet_parts

        parts = parquet_parts(contents)
    elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from foldwise.io.workbook import read_workbook

        data = b"".join(contents.blocks())
        parts = iter([read_workbook(data, contents.name, options, known, every_row)])
    else:
        parts = _text_parts(contents, options, known, separator, whole, every_row)
    return (replace(part, options=options) for part in parts)


def _text_parts(
    contents: Contents,
    options: ReadOptions,
    known: Collection[str],
    separator: str | None,
    whole: bool,
    every_row: bool,
) -> Iterator[Table]:
    origin = contents.name
    encoding = contents.encoding(options.encoding)
    chunks = contents.chunks(encoding)
    top = next(chunks, [])
    chunks = chain([top], chunks)
    first = next((line.strip() for line in top if line.strip()), "")
    if not first:
        raise InputError(f"{origin} is empty.")
    if are_json_lines(top):
        yield from (replace(part, encoding=encoding) for part in json_parts(chunks, origin))
        return
    if first == "[" or first.startswith("[{"):
        raise InputError(f"{origin} is one JSON list. Save it as JSON Lines, an object a line.")
    _refuse_other_formats(top, origin)
    if separator is None:
        separator = delimited.separator_of(top)
    del top
    grids = delimited.grids_of(chunks, separator, origin)
    grid = _together(list(grids)) if whole else next(grids)
    head = lay_out(grid.cells, origin, known, options.header, grid.widths, every_row)
    head = replace(head, encoding=encoding, separator=separator, is_whole=grid.is_last)
    yield _without_gaps(head, grid)
    for grid in grids:
        yield _without_gaps(continued(head, grid.cells, grid.widths), grid)


def _refuse_other_formats(lines: list[str], origin: str) -> None:
    top = "".join(lines[:200])
    for pattern, kind, remedy in _OTHER_FORMATS:
        if re.match(pattern, top):
            raise InputError(f"{origin} is {kind}, which foldwise doesn't read. {remedy}")


def _together(grids: list[delimited.Grid]) -> delimited.Grid:
    cells = pd.concat([grid.cells for grid in grids])
    return delimited.Grid(cells, pd.concat([grid.widths for grid in grids]), is_last=True)


def _without_gaps(table: Table, grid: delimited.Grid) -> Table:
    """Refuses short rows where spaces separate the columns."""
    widths = grid.widths[table.cells.index]
    if (table.separator or "").startswith(" ") and (widths < table.cells.shape[1]).any():
        raise InputError(
            f"Line {widths.idxmin()} of {table.origin} has fewer cells than the others, and with "
            "spaces between columns nothing says which is blank. Write NA in blank cells, or save "
            "it as CSV."
        )
    return table
