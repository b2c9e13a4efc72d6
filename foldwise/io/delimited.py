"""Lines of text as a grid of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import clevercsv
import pandas as pd
import pyarrow
import pyarrow.csv

from foldwise.errors import InputError
from foldwise.io.limits import check_limit

SPACES = " "
WIDE_SPACES = "  "
NONE = ""
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_TOP_ROWS = 50
_LONGEST_CELL = 10_000  # lines, for a quoted cell that runs into the next chunk


csv.field_size_limit(2**31 - 1)


def _usual(widths: list[int]) -> tuple[int, float]:
    """The commonest width (the larger of equals), and its share."""
    width, count = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
    return width, count / len(widths)


def _sample(lines: list[str]) -> list[str]:
    filled = [line for line in lines[:400] if line.strip() and not _FENCE.fullmatch(line)]
    filled = [line for line in filled if not line.startswith("# ")] or filled
    return filled[: max(8, min(200, 30_000 * len(filled) // (sum(map(len, filled)) or 1)))]


def separator_of(lines: list[str]) -> str:
    if declared := _DECLARED.fullmatch(lines[0]):
        return declared[1]
    sample = [line.rstrip("\r\n") for line in _sample(lines)]
    text = "\n".join(sample)
    # A separator stands in most lines. The rest are punctuation in some cell.
    starts = [line for line in sample if line.count('"') % 2 == 0] or sample
    marks = [mark for mark in "\t;,|，" if sum(mark in line for line in starts) * 2 > len(starts)]
    marks = marks or [mark for mark in "\t;,|" if mark in sample[0] and '"' in text]
    if len(marks) > 1:
        dialect = clevercsv.Detector().detect(text, delimiters=marks)
        marks = [dialect.delimiter] if dialect and dialect.delimiter else marks
    spaced = _usual([len(_split(line, SPACES)) for line in sample])
    only_decimals = marks == [","] and not re.search(r"(?<![0-9]),|,(?![0-9])|,[0-9.]+,", text)
    if marks and not (only_decimals and spaced[0] > 1 and "," not in sample[0]):
        return marks[0]
    wide = _usual([len(_split(line, WIDE_SPACES)) for line in sample])
    if spaced[0] > 1 and spaced[1] == 1:
        return SPACES
    if wide[0] > 1 and wide[1] >= 0.9 and (wide[0] < spaced[0] or wide[1] >= spaced[1]):
        return WIDE_SPACES
    return SPACES if spaced[0] > 1 and spaced[1] >= 0.6 else NONE


def _split(line: str, separator: str) -> list[str]:
    """One line by itself."""
    if separator == WIDE_SPACES:
        return re.split(r"\s{2,}", line.strip())
    if separator == SPACES:
        return [a or b for a, b in re.findall(r'"([^"]*)"(?=\s|$)|(\S+)', line)]
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])


@dataclass(frozen=True)
class Dialect:
    """How a file's lines divide into cells."""

    separator: str
    usual_width: int
    edges: frozenset[str]  # cells that recur at the start or the end of a row
    escape: str | None = None  # where quotes inside a cell are written \" and not doubled

    @classmethod
    def of(cls, lines: list[str], separator: str) -> Self:
        escape = "\\" if _escapes_quotes(lines, separator) else None
        options: dict[str, Any] = {"skipinitialspace": True, "escapechar": escape}
        sample = list(csv.reader(_sample(lines), delimiter=separator[:1] or "\0", **options))
        width = _usual([len(row) for row in sample] or [1])[0]
        ends = Counter(cell for row in sample if len(row) == width for cell in {row[0], row[-1]})
        return cls(separator, width, frozenset(cell for cell in ends if ends[cell] > 1), escape)

    def are_rows(self, lines: list[str]) -> bool:
        """Whether lines that one pair of quotes spans are whole rows, and the quotes stray."""
        rows = [line.strip("\r\n").split(self.separator or "\0") for line in lines]
        return all(
            len(row) == self.usual_width > 1
            and (
                self.separator == "\t"
                or any(cell in self.edges or cell.isdigit() for cell in (row[0], row[-1]))
            )
            for row in rows
        )


def _escapes_quotes(lines: list[str], separator: str) -> bool:
    """Whether the lines with a backslash before a quote make sense only with that as an escape."""
    marked = [line for line in lines if '\\"' in line][:_TOP_ROWS]

    def are_valid(escape: str | None) -> bool:
        try:
            list(
                csv.reader(marked, delimiter=separator[:1] or "\0", escapechar=escape, strict=True)
            )
        except csv.Error:
            return False
        return True

    return not are_valid(None) and are_valid("\\")


def _records(lines: list[str], dialect: Dialect, is_last: bool) -> tuple[dict[int, list[str]], int]:
    """The rows by their first line's position, and how many lines they took.

    A stray quote costs no row: its line is read alone.
    """
    separator = dialect.separator or "\0"
    if separator in (SPACES, WIDE_SPACES):
        return {place: _split(line, separator) for place, line in enumerate(lines)}, len(lines)
    is_padded = any(f'{separator} "' in line for line in lines)
    rows = {}
    position = 0
    while position < len(lines):
        start = position
        rest = map(lines.__getitem__, range(position, len(lines)))
        reader = csv.reader(
            rest,
            delimiter=separator,
            skipinitialspace=is_padded,
            escapechar=dialect.escape,
            strict=True,
        )
        try:
            for row in reader:
                end = start + reader.line_num
                if end > position + 1 and dialect.are_rows(lines[position:end]):
                    break
                rows[position] = row
                position = end
        except csv.Error:
            ran_out = start + reader.line_num == len(lines) < position + _LONGEST_CELL
            if ran_out and not is_last:
                break
        if position < len(lines):
            plain = lines[position].rstrip("\r\n").split(separator)
            whole_quotes = all(cell.count('"') % 2 == 0 for cell in plain) and separator != "\t"
            is_plain = len(plain) == dialect.usual_width and not whole_quotes
            rows[position] = plain if is_plain else _split(lines[position], separator)
            position += 1
    return rows, position


def _regular_grid(lines: list[str], separator: str, width: int) -> pd.DataFrame | None:
    """The cells, many times faster, if every line is one full row with no stray quote."""
    if width < 2 or separator not in tuple(",;|\t"):
        return None
    text = "".join(lines)
    edge = re.escape(separator) + r"\r\n"
    quoted = rf'"(?<![^{edge}]")[^"\r\n]*(?:""[^"\r\n]*)*"(?![^{edge}])'
    if '"' in text and '"' in re.sub(quoted, "", text):
        return None
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=4 * len(text) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
        )
    except (pyarrow.ArrowInvalid, UnicodeError):
        return None
    return table.to_pandas().set_axis(range(width), axis=1) if len(table) == len(lines) else None


def too_many_cells(origin: str, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"Line {line} of {origin} has {found} cells, but the table has {width} columns. "
        "Put quotes around any cell that holds the separator, or save the file again as CSV."
    )


@dataclass(frozen=True)
class Grid:
    """Some rows of a text file."""

    cells: pd.DataFrame  # by line number and position
    widths: pd.Series  # how many cells each line had
    is_last: bool


def grids_of(chunks: Iterator[list[str]], separator: str, origin: str) -> Iterator[Grid]:
    """The cells of each chunk of lines. The top rows decide how many columns there are."""
    lines = next(chunks)
    dialect = Dialect.of(lines, separator)
    number = 1
    if _DECLARED.fullmatch(lines[0]):
        lines = lines[1:]
        number = 2
    top = _filled(_records(lines[: 20 * _TOP_ROWS], dialect, False)[0], lines)
    width = max(map(len, islice(top.values(), _TOP_ROWS)), default=dialect.usual_width)
    check_limit("columns", width, origin)
    while True:
        following = next(chunks, None)
        used = len(lines)
        if not dialect.escape and (cells := _regular_grid(lines, separator, width)) is not None:
            widths = pd.Series(width, cells.index)
        else:
            rows, used = _records(lines, dialect, following is None)
            cells, widths = _padded(_filled(rows, lines), width, origin, number)
        numbers = cells.index + number
        yield Grid(cells.set_axis(numbers), widths.set_axis(numbers), following is None)
        if following is None:
            return
        number += used
        lines = lines[used:] + following


def _filled(rows: dict[int, list[str]], lines: list[str]) -> dict[int, list[str]]:
    """Without blank lines, and the fences of a table that was pasted as Markdown."""
    return {
        place: row
        for place, row in rows.items()
        if len(row) > 1 or (lines[place].strip() and not _FENCE.fullmatch(lines[place]))
    }


def _padded(
    rows: dict[int, list[str]], width: int, origin: str, first_number: int
) -> tuple[pd.DataFrame, pd.Series]:
    widths = pd.Series([len(row) for row in rows.values()], list(rows), dtype=int)
    for place, row in rows.items():
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise too_many_cells(origin, first_number + place, len(row), width)
            row[:] = row[:width] + [""] * (width - len(row))
    columns = zip(*rows.values(), strict=True) if rows else [()] * width
    arrays = {position: pd.array(cells, dtype="str") for position, cells in enumerate(columns)}
    return pd.DataFrame(arrays, index=widths.index.astype(int)), widths
