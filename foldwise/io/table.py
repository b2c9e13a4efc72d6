"""A table as it was read: named columns of untouched cells."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd

from foldwise.errors import InputError, suggestion
from foldwise.job import ReadOptions
from foldwise.notes import Note
from foldwise.predictor.columns import name_key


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
    is_whole: bool = True  # false for the head of a large file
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
