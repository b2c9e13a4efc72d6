"""Lines of text as a grid of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import clevercsv
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.limits import check_limit

SPACES = " "
WIDE_SPACES = "  "
NONE = ""
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_TOP_ROWS = 50
_CHUNK = 50_000


def _usual(widths: list[int]) -> tuple[int, float]:
    """The commonest width (the larger of equals), and its share."""
    width, count = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
    return width, count / len(widths)


def _sample(lines: list[str]) -> list[str]:
    filled = [line for line in lines[:400] if line.strip() and not line.startswith("```")]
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


def _are_rows(lines: list[str], separator: str, width: int, edges: set[str]) -> bool:
    """Whether lines that one pair of quotes spans are whole rows, so that the quotes are stray."""
    rows = [line.strip("\r\n").split(separator) for line in lines]
    return all(
        len(row) == width > 1
        and (separator == "\t" or any(c in edges or c.isdigit() for c in (row[0], row[-1])))
        for row in rows
    )


def _records(lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line number. A stray quote costs no row: its line is read alone."""
    if separator in (SPACES, WIDE_SPACES):
        yield from ((number, _split(line, separator)) for number, line in enumerate(lines, 1))
        return
    separator = separator or "\0"
    sample = list(csv.reader(_sample(lines), delimiter=separator, skipinitialspace=True))
    width = _usual([len(row) for row in sample])[0]
    edges = {row[side] for row in sample if len(row) == width for side in (0, -1)}
    edges = {cell for cell in edges if sum(cell in (row[0], row[-1]) for row in sample) > 1}
    position = 0
    while position < len(lines):
        start = position
        rest = map(lines.__getitem__, range(position, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                end = start + reader.line_num
                if end > position + 1 and _are_rows(lines[position:end], separator, width, edges):
                    break
                yield position + 1, row
                position = end
        except csv.Error:
            pass
        if position < len(lines):
            plain = lines[position].rstrip("\r\n").split(separator)
            lenient = _split(lines[position], separator)
            whole_quotes = all(cell.count('"') % 2 == 0 for cell in plain) and separator != "\t"
            position += 1
            yield position, plain if len(plain) == width and not whole_quotes else lenient


def too_many_cells(origin: str, line: int, found: int, width: int) -> InputError:
    return InputError(
        f"Line {line} of {origin} has {found} cells, but the table has {width} columns. "
        "Put quotes around any cell that holds the separator, or save the file again as CSV."
    )


def grid_of(lines: list[str], separator: str, origin: str) -> tuple[pd.DataFrame, pd.Series]:
    """The cells by line number and position, and how many cells each row had."""
    csv.field_size_limit(2**31 - 1)
    records = _records(lines, separator)
    if _DECLARED.fullmatch(lines[0]):
        next(records)
    records = (
        (number, row)
        for number, row in records
        if row and row[0][:3] != "```" and (len(row) > 1 or lines[number - 1].strip())
    )
    top = list(islice(records, _TOP_ROWS))
    width = max((len(row) for _, row in top), default=1)
    check_limit("columns", width, origin)
    rest = chain(top, records)
    chunks = []
    widths = []
    while chunk := list(islice(rest, _CHUNK)):
        for number, row in chunk:
            widths.append(len(row))
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise too_many_cells(origin, number, len(row), width)
                row[:] = row[:width] + [""] * (width - len(row))
        numbers, rows = zip(*chunk, strict=True)
        columns = [pd.array(cells, dtype="str") for cells in zip(*rows, strict=True)]
        chunks.append(pd.DataFrame(dict(enumerate(columns)), index=list(numbers)))
    grid = pd.concat(chunks) if chunks else pd.DataFrame()
    return grid, pd.Series(widths, index=grid.index)
