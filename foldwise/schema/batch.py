"""Reads new rows the way a model's training table was read."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.errors import InputError, quoted, suggestion
from foldwise.estimators.columns import Column, name_key
from foldwise.io import delimited
from foldwise.io.reading import read_file
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.schema.conventions import Conventions
from foldwise.schema.dataset import Dataset
from foldwise.schema.inference import Cells


@dataclass(frozen=True)
class Schema:
    """The training table's columns. Model versions and suites store it."""

    inputs: tuple[Column, ...]
    target: Column
    names: tuple[str, ...]  # all columns, in the file's order
    separator: str | None = None

    @classmethod
    def of(cls, data: Dataset, table: Table) -> Self:
        return cls(data.columns, data.target, tuple(data.roles), table.separator)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        *inputs, target = (
            Column(**fields | {"missing": tuple(fields["missing"])})
            for fields in (*stored["inputs"], stored["target"])
        )
        return cls(tuple(inputs), target, tuple(stored["names"]), stored["separator"])


@dataclass(frozen=True)
class Batch:
    values: pd.DataFrame
    unread: pd.DataFrame  # true where a cell holds something that isn't of its column's type
    notes: list[str]


def read_batch(path: Path, shape: Schema, options: ReadOptions) -> Table:
    """The file with its columns named as in training; without a header, by position."""
    single = _single_column(path, shape, options) if len(shape.inputs) == 1 else None
    return single or _by_names(path, shape, options, None)


def _single_column(path: Path, shape: Schema, options: ReadOptions) -> Table | None:
    """A file of one column has no separator, whatever commas and spaces its cells hold."""
    table = read_file(path, options, shape.names, separator=delimited.NONE)
    if table.separator is None or (table.headers and table.lookup(shape.inputs[0].name)):
        return table
    lines = pd.concat(
        [pd.Series(list(table.headers.values()), dtype="str"), table.cells.iloc[:, 0]]
    )
    top = {name_key(cell) for line in lines.head(5) for cell in re.split('[,;|\t"]', line)}
    marks = {"\t", shape.separator or "\t"}
    separated = any(lines.str.contains(mark, regex=False).all() for mark in marks)
    if shape.inputs[0].role != "text" or separated or top & set(map(name_key, shape.names)):
        return None
    return _by_names(path, shape, options, delimited.NONE)


def _by_names(path: Path, shape: Schema, options: ReadOptions, separator: str | None) -> Table:
    table = read_file(path, options, shape.names, separator=separator)
    if options.header is None and table.headers and not any(map(table.lookup, shape.names)):
        # So few rows, or so much free text, can pass for a header.
        bare = read_file(path, options.model_copy(update={"header": False}), separator=separator)
        if _first_row_fits(named := by_position(bare, shape, strict=False), shape):
            return named
    return table if table.headers else by_position(table, shape)


def _first_row_fits(table: Table, shape: Schema) -> bool:
    typed = [column for column in shape.inputs if column.role in ("number", "date")]
    if not all(column.name in table.cells for column in shape.inputs):
        return False
    cells = [Cells.of(table.cells[column.name].head(1), column.missing) for column in typed]
    if not typed:
        return shape.names[0] == "column1"
    return not any(one.unread(one.parse(c)).any() for one, c in zip(cells, typed, strict=True))


def by_position(table: Table, shape: Schema, strict: bool = True) -> Table:
    inputs = {column.name for column in shape.inputs}
    layouts = [
        list(shape.names),
        [name for name in shape.names if name != shape.target.name],
        [name for name in shape.names if name in inputs],
    ]
    # Empty columns were left out in reading, but hold their places.
    packed = range(table.cells.shape[1])
    places = table.positions or packed
    for width, positions in (
        (table.width, places),
        (max(places) + 1, places),
        (len(packed), packed),
    ):
        for names in layouts:
            if len(names) == width:
                cells = table.cells.set_axis([names[place] for place in positions], axis=1)
                note = f"{table.origin} has no header, so its columns are taken by position."
                cells = cells.reindex(columns=names, fill_value="")
                return replace(table, cells=cells, notes=(*table.notes, note))
    if not strict:
        return table
    raise InputError(
        f"{table.origin} has no header and {len(places)} columns, but training had "
        f"{len(shape.names)} with the target. Give it the same columns, or a header."
    )


def require_inputs(table: Table, shape: Schema) -> None:
    if absent := [column.name for column in shape.inputs if not table.lookup(column.name)]:
        hint = suggestion(absent[0], [name for name in table.cells if name not in shape.names])
        if not hint.startswith("Did"):
            hint = "Add the column; its cells may be blank."
            if not any(map(table.lookup, shape.names)):
                hint = "Name the columns in its first row, or if that is data, add --no-header."
        raise InputError(f"{table.origin} lacks {quoted(absent)}, which the model needs. {hint}")


def parse_batch(table: Table, shape: Schema, options: ReadOptions, target: bool = False) -> Batch:
    """The shape's columns that the table has. The batch settles only what training left open."""
    columns = (*shape.inputs, shape.target) if target else shape.inputs
    resaved = table.separator != shape.separator
    found = {column: name for column in columns if (name := table.lookup(column.name))}
    cells = {
        column.name: Cells.of(table.cells[name], column.missing + options.missing)
        for column, name in found.items()
    }
    texts = {name: one.texts for name, one in cells.items()}
    conventions = Conventions.of(texts, options, table.origin, table.separator)
    values = {}
    unread = {}
    notes = []
    for column in found:
        name = column.name
        column = replace(column, missing=column.missing + options.missing)
        if column.role == "number":
            column = replace(column, decimal=conventions.decimal(name, column.decimal, resaved))
        if column.role == "date":
            column = replace(column, day_first=conventions.day_first(name, column.day_first))
        values[name] = cells[name].parse(column)
        unread[name] = cells[name].unread(values[name])
        notes += cells[name].stray_note(column, values[name])
    index = np.arange(len(table.cells))
    return Batch(pd.DataFrame(values, index=index), pd.DataFrame(unread, index=index), notes)
