"""Finds a model's columns in new rows: by name, or without a header by position."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from foldwise.errors import InputError, did_you_mean, quoted
from foldwise.io import delimited
from foldwise.io.contents import Contents
from foldwise.io.reading import read_parts
from foldwise.io.table import Table, from_frame, joined
from foldwise.job import ReadOptions
from foldwise.notes import info
from foldwise.places import is_url
from foldwise.predictor.columns import name_key
from foldwise.predictor.schema import Schema
from foldwise.schema.inference import Cells

Rows: TypeAlias = Path | str | pd.DataFrame  # a file, a database URL, or a DataFrame


def read_batch(
    source: Rows, schema: Schema, options: ReadOptions, query: str | None = None
) -> Table:
    """The rows to check or score, as one table."""
    return joined(list(batch_parts(source, schema, options, query, every_row=False)))


def batch_parts(
    source: Rows, schema: Schema, options: ReadOptions, query: str | None, every_row: bool = True
) -> Iterator[Table]:
    """The rows a part at a time, with their columns named as in training."""
    if isinstance(source, str) and is_url(source):
        from foldwise.io.database import query_parts

        return (replace(part, options=options) for part in query_parts(source, query))
    if query:
        raise InputError("--query needs a database URL, such as sqlite:///shop.db, as the source.")
    if isinstance(source, pd.DataFrame):
        return iter([_frame_batch(source, schema, options)])
    reader = _Reader(Contents.of(Path(source).expanduser()), schema, options, every_row)
    return (reader.single_column() if len(schema.inputs) == 1 else None) or reader.by_names(None)


def _frame_batch(frame: pd.DataFrame, schema: Schema, options: ReadOptions) -> Table:
    """Columns that are only numbered go by position."""
    table = replace(from_frame(frame, "The DataFrame"), options=options)
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    if is_numbered and not any(map(table.lookup, schema.names)):
        return by_position(table, schema)
    return table


@dataclass(frozen=True)
class _Reader:
    contents: Contents
    schema: Schema
    options: ReadOptions
    every_row: bool

    def parts(self, separator: str | None, header: bool | None) -> tuple[Table, Iterator[Table]]:
        options = self.options.model_copy(update={"header": header})
        whole = not self.every_row  # totals and footnotes are found only in a whole table
        parts = read_parts(
            self.contents, options, self.schema.names, separator, whole, self.every_row
        )
        return next(parts), parts

    def single_column(self) -> Iterator[Table] | None:
        """A file of one column has no separator, whatever commas and spaces its cells hold."""
        schema = self.schema
        table, rest = self.parts(delimited.NONE, self.options.header)
        if table.separator is None or (table.headers and table.lookup(schema.inputs[0].name)):
            return chain([table], rest)
        header = pd.Series(list(table.headers.values()), dtype="str")
        lines = pd.concat([header, table.cells.iloc[:, 0]])
        top = {name_key(cell) for line in lines.head(5) for cell in re.split('[,;|\t"]', line)}
        marks = {"\t", schema.separator or "\t"}
        separated = any(lines.str.contains(mark, regex=False).all() for mark in marks)
        if schema.inputs[0].role != "text" or separated or top & set(map(name_key, schema.names)):
            return None
        return self.by_names(delimited.NONE)

    def by_names(self, separator: str | None) -> Iterator[Table]:
        schema = self.schema
        table, rest = self.parts(separator, self.options.header)
        if (
            self.options.header is None
            and table.headers
            and not any(map(table.lookup, schema.names))
        ):
            # So few rows, or so much free text, can pass for a header.
            bare, bare_rest = self.parts(separator, header=False)
            if _first_row_fits(by_position(bare, schema, strict=False), schema):
                table, rest = bare, bare_rest
        parts = chain([table], rest)
        return parts if table.headers else (by_position(part, schema) for part in parts)


def _first_row_fits(table: Table, schema: Schema) -> bool:
    typed = [column for column in schema.inputs if column.role in ("number", "date")]
    if not all(column.name in table.cells for column in schema.inputs):
        return False
    cells = [Cells.of(table.cells[column.name].head(1), column.missing) for column in typed]
    if not typed:
        return schema.names[0] == "column1"
    return not any(one.unread(one.parse(c)).any() for one, c in zip(cells, typed, strict=True))


def by_position(table: Table, schema: Schema, strict: bool = True) -> Table:
    inputs = {column.name for column in schema.inputs}
    layouts = [
        list(schema.names),
        [name for name in schema.names if name != schema.target.name],
        [name for name in schema.names if name in inputs],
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
                return replace(table, cells=cells, notes=(*table.notes, info("by_position", note)))
    if not strict:
        return table
    raise InputError(
        f"{table.origin} has no header and {len(places)} columns, but training had "
        f"{len(schema.names)} with the target. Give it the same columns, or a header."
    )


def require_inputs(table: Table, schema: Schema) -> None:
    if absent := [column.name for column in schema.inputs if not table.lookup(column.name)]:
        others = [name for name in table.cells if name not in schema.names]
        remedy = "Add the column."
        if not any(map(table.lookup, schema.names)):
            remedy = "Name the columns in its first row, or if that is data, add --no-header."
        hint = did_you_mean(absent[0], others) or remedy
        raise InputError(f"{table.origin} lacks {quoted(absent)}, which the model needs. {hint}")
