"""Finds a model's columns in new rows: by name, or without a header by position."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError, did_you_mean, quoted
from foldwise.io import delimited
from foldwise.io.reading import from_frame, read_file
from foldwise.io.table import Table
from foldwise.job import ReadOptions
from foldwise.notes import info
from foldwise.predictor.columns import name_key
from foldwise.predictor.schema import Schema
from foldwise.schema.inference import Cells


def read_batch(path: Path, schema: Schema, options: ReadOptions) -> Table:
    """The file with its columns named as in training; without a header, by position."""
    single = _single_column(path, schema, options) if len(schema.inputs) == 1 else None
    return single or _by_names(path, schema, options, None)


def frame_batch(frame: pd.DataFrame, schema: Schema, options: ReadOptions) -> Table:
    """The same for a DataFrame. Columns that are only numbered go by position."""
    table = replace(from_frame(frame, "The DataFrame"), options=options)
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    if is_numbered and not any(map(table.lookup, schema.names)):
        return by_position(table, schema)
    return table


def _single_column(path: Path, schema: Schema, options: ReadOptions) -> Table | None:
    """A file of one column has no separator, whatever commas and spaces its cells hold."""
    table = read_file(path, options, schema.names, separator=delimited.NONE)
    if table.separator is None or (table.headers and table.lookup(schema.inputs[0].name)):
        return table
    lines = pd.concat(
        [pd.Series(list(table.headers.values()), dtype="str"), table.cells.iloc[:, 0]]
    )
    top = {name_key(cell) for line in lines.head(5) for cell in re.split('[,;|\t"]', line)}
    marks = {"\t", schema.separator or "\t"}
    separated = any(lines.str.contains(mark, regex=False).all() for mark in marks)
    if schema.inputs[0].role != "text" or separated or top & set(map(name_key, schema.names)):
        return None
    return _by_names(path, schema, options, delimited.NONE)


def _by_names(path: Path, schema: Schema, options: ReadOptions, separator: str | None) -> Table:
    table = read_file(path, options, schema.names, separator=separator)
    if options.header is None and table.headers and not any(map(table.lookup, schema.names)):
        # So few rows, or so much free text, can pass for a header.
        bare = read_file(path, options.model_copy(update={"header": False}), separator=separator)
        if _first_row_fits(named := by_position(bare, schema, strict=False), schema):
            return named
    return table if table.headers else by_position(table, schema)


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
        remedy = "Add the column; its cells may be blank."
        if not any(map(table.lookup, schema.names)):
            remedy = "Name the columns in its first row, or if that is data, add --no-header."
        hint = did_you_mean(absent[0], others) or remedy
        raise InputError(f"{table.origin} lacks {quoted(absent)}, which the model needs. {hint}")
