"""A table as it was read: named columns of untouched cells."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal

import pandas as pd

from foldwise.errors import InputError, suggestion
from foldwise.io.limits import check_limit
from foldwise.job import ReadOptions
from foldwise.notes import Note
from foldwise.predictor.columns import in_seconds, name_key

# Python's \s, spelt out: pandas would match that ten times slower, or only in ASCII.
SPACE = "[\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"


@dataclass(frozen=True)
class Table:
    """The cells of a file, query or DataFrame, and how they were read."""

    cells: pd.DataFrame  # its index holds the line numbers that messages give
    origin: str
    headers: dict[str, str] = field(default_factory=dict)  # name to spelling; empty if headerless
    notes: tuple[Note, ...] = ()
    encoding: str | None = None
    separator: str | None = None
    positions: tuple[int, ...] = ()  # of its columns in the file, which may have empty ones too
    width: int = 0  # with those
    options: ReadOptions = field(default_factory=ReadOptions)
    target: str | None = None  # as it was named when the table was read
    has_types: bool = False  # whether the source tells the text "1" from the number 1
    is_whole: bool = True  # false for one part of a large table
    stamp: tuple[int, int] | None = None  # a file's size and time, when it was read

    def lookup(self, wanted: str) -> str | None:
        """The column of that name, whatever its case and padding."""
        if wanted in self.cells:
            return wanted
        key = name_key(wanted)
        return next((name for name in self.cells if name_key(name) == key), None)

    def find(self, wanted: str) -> str:
        """Like `lookup`, but `first` and `last` work too, and a miss is an error."""
        position = {"first": 0, "last": -1}.get(wanted)
        if name := self.lookup(wanted):
            return name
        if position is not None:
            return str(self.cells.columns[position])
        hint = suggestion(wanted, self.cells.columns)
        if not self.headers:
            hint += " The file has no header; if its first row is one, add --header."
        raise InputError(f'No column "{wanted}" in {self.origin}. {hint}')


def from_frame(frame: pd.DataFrame, origin: str, first_line: int = 1) -> Table:
    """The table of a source that knows its cells' types."""
    check_limit("rows", len(frame), origin)
    check_limit("columns", frame.shape[1], origin)
    names = unique_names(frame.columns)
    cells = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(len(frame)) + first_line)
    cells = cells.assign(**{name: in_seconds(cells[name]) for name in cells.select_dtypes("m")})
    headers = dict(zip(names, map(str, frame.columns), strict=True))
    return Table(cells, origin, headers, has_types=True)


def from_objects(frame: pd.DataFrame, origin: str, first_line: int = 1) -> Table:
    """The same for cells that are Python's own objects."""
    table = from_frame(frame, origin, first_line)
    typed = {name: _narrowed(cells) for name, cells in table.cells.items()}
    return replace(table, cells=pd.DataFrame(typed, index=table.cells.index))


def _narrowed(cells: pd.Series) -> pd.Series:
    """Whole numbers stay whole beside blanks, so that long ids keep their digits."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("integer", "decimal") and all(map(_is_whole, cells.dropna().tolist())):
        whole = [None if pd.isna(cell) else int(cell) for cell in cells.tolist()]
        with suppress(OverflowError, TypeError):
            return pd.Series(whole, cells.index, dtype="Int64")
    elif kind in ("floating", "mixed-integer-float", "decimal"):
        return cells.astype("float64")
    return cells.infer_objects()


def _is_whole(number: int | Decimal) -> bool:
    return isinstance(number, int) or (number.is_finite() and number == int(number))


def joined(parts: Sequence[Table]) -> Table:
    """The parts of a table as one."""
    if len(parts) == 1:
        return parts[0]
    cells = pd.concat([part.cells for part in parts]).infer_objects()
    notes = tuple(note for part in parts for note in part.notes)
    return replace(parts[-1], cells=cells, notes=notes, is_whole=True)


def unique_names(headers: Iterable[object]) -> list[str]:
    """Names for columns: blank ones by position, repeats as pandas numbers them (a, a.1)."""
    spelt = [" ".join(str(header).split()) for header in headers]
    reserved = set(spelt)
    names = dict[str, None]()
    for position, text in enumerate(spelt, 1):
        name = stem = text or f"column{position}"
        repeat = 0
        while name in names or (name != text and name in reserved):
            repeat += 1
            name = f"{stem}.{repeat}"
        names[name] = None
    return list(names)


def lines_of(numbers: Iterable[int], most: int = 3) -> str:
    """Where something is: "line 4", "lines 4, 9, 12, …"."""
    found = [str(number) for number in numbers]
    noun = "lines" if len(found) > 1 else "line"
    more = ["…"] if len(found) > most else []
    return f"{noun} {', '.join(found[:most] + more)}"
