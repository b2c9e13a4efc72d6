"""Opens whatever holds the table. The content decides the format, not the file's name."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import chardet
import pandas as pd
import pyarrow
import pyarrow.parquet

from foldwise.errors import InputError, one_line
from foldwise.io import delimited
from foldwise.io.layout import lay_out
from foldwise.io.limits import MOST, check_limit
from foldwise.io.table import Table, unique_names
from foldwise.job import ReadOptions, missing_file
from foldwise.predictor.columns import in_seconds

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp932", "cp1252"]
HEAD_BYTES = 2_000_000


def read_file(
    path: Path,
    options: ReadOptions,
    known: Collection[str] = (),
    head: bool = False,
    separator: str | None = None,
) -> Table:
    """The table in a file; with `head`, only as much of a long text as shows its columns.

    `known` are column names that help to find the header and the sheet.
    """
    return replace(_read_file(path, options, known, head, separator), options=options)


def _read_file(
    path: Path, options: ReadOptions, known: Collection[str], head: bool, separator: str | None
) -> Table:
    origin = path.name
    data = _contents(path)
    if data.startswith(b"PAR1"):
        return _parquet(data, origin)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from foldwise.io.workbook import read_workbook

        return read_workbook(data, origin, options, known)
    check_limit("rows", max(data.count(b"\n"), data.count(b"\r")) - 1, origin)
    is_whole = not head or len(data) <= HEAD_BYTES
    lines, encoding = _lines(data, options.encoding, origin, is_whole)
    del data
    first = next((line.strip() for line in lines if line.strip()), "")
    if not first:
        raise InputError(f"{origin} is empty.")
    if first.startswith('{"') or (first[0] == "{" and first[-1] == "}"):
        return replace(_json_lines(lines, origin), encoding=encoding, is_whole=is_whole)
    if first == "[" or first.startswith("[{"):
        raise InputError(f"{origin} is one JSON list. Save it as JSON Lines, an object a line.")
    if separator is None:
        separator = delimited.separator_of(lines)
    grid, widths = delimited.grid_of(lines, separator, origin)
    del lines
    table = lay_out(grid, origin, known, options.header, widths)
    if separator.startswith(" ") and (widths[table.cells.index] < table.cells.shape[1]).any():
        line = widths[table.cells.index].idxmin()
        raise InputError(
            f"Line {line} of {origin} has fewer cells than the others, and with spaces between "
            "columns nothing says which is blank. Write NA in blank cells, or save it as CSV."
        )
    return replace(table, encoding=encoding, separator=separator, is_whole=is_whole)


def from_frame(frame: pd.DataFrame, origin: str) -> Table:
    check_limit("rows", len(frame), origin)
    check_limit("columns", frame.shape[1], origin)
    names = unique_names(frame.columns)
    cells = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    cells = cells.assign(**{name: in_seconds(cells[name]) for name in cells.select_dtypes("m")})
    headers = dict(zip(names, map(str, frame.columns), strict=True))
    return Table(cells, origin, headers, has_types=True)


def _contents(path: Path) -> bytes:
    if not path.exists() or path.is_dir():
        raise missing_file(path)
    try:
        check_limit("bytes", path.stat().st_size, path.name)
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST["bytes"] + 1)
            check_limit("bytes", len(data), f"{path.name}, unpacked,")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Can't read {path}: {one_line(error)}.") from None
    return data


def _each_word_once(data: bytes) -> bytes:
    """A table repeats its levels, and chardet takes 男 and 女 over and over for Western text."""
    if data.isascii() or b"\0" in data[:4096]:
        return data
    return b" ".join(dict.fromkeys(re.findall(rb"(?:[\x80-\xff][0-9]?[@-~]*)+", data)))


def _lines(data: bytes, encoding: str | None, origin: str, whole: bool) -> tuple[list[str], str]:
    if not data:
        return [], "utf-8"
    sample = _each_word_once(data)
    guess = (
        encoding
        or chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]
    )
    if not isinstance(guess, str):
        raise InputError(
            f"{origin} is a binary file, or text with control characters. foldwise reads CSV, "
            "TSV, xlsx, Parquet and JSON Lines; if it is text, name its --encoding."
        )
    try:
        text = io.TextIOWrapper(io.BytesIO(data), guess, newline="")
        lines = text.readlines(-1 if whole else HEAD_BYTES)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"Can't read {origin} as {guess}: {one_line(error)}. Name the right --encoding."
        ) from None
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    return lines, {"ascii": "utf-8"}.get(guess.lower(), guess.lower())


def _parquet(data: bytes, origin: str) -> Table:
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_limit("rows", file.metadata.num_rows, origin)
        check_limit("columns", file.metadata.num_columns, origin)
        check_limit("bytes", sum(one.total_byte_size for one in groups), f"{origin}, unpacked,")
        frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"Can't read {origin} as Parquet: {one_line(error)}") from None
    return from_frame(frame.reset_index() if any(frame.index.names) else frame, origin)


def _json_lines(lines: list[str], origin: str) -> Table:
    records = {}
    keys = dict[str, object]()
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                records[number] = {**json.loads(line)}
                keys |= records[number]
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"Line {number} of {origin} is not a JSON object.") from None
        check_limit("columns", len(keys), origin)
    table = from_frame(pd.DataFrame(list(records.values())), origin)
    return replace(table, cells=table.cells.set_axis(list(records)))
