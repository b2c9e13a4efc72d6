"""The one place where cells get their types."""

import re
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from foldwise.errors import InputError, quoted
from foldwise.io.table import Table
from foldwise.notes import Note, info, only
from foldwise.predictor.columns import Column, holds_numbers, name_key
from foldwise.predictor.schema import Schema
from foldwise.schema.choices import Choices
from foldwise.schema.conventions import Conventions
from foldwise.schema.identifiers import is_named_code, whole_numbers
from foldwise.schema.inference import Cells, infer, is_text

Parsed: TypeAlias = np.ndarray | pd.Categorical
_REGIONS = ("EU", "EMEA", "APAC", "LATAM", "SA", "AS", "AF", "OC", "ANZ", "MEA", "MENA", "ROW")
_MOST_BANDS = 10
_DECISIONS = ("role", "unit", "clock", "width", "millions", "rough", "year_first", "century_cut")
_MOST_UNREAD = 0.5  # with a larger share of unreadable cells, a column has another type


@dataclass(frozen=True, repr=False)
class TypedTable:
    """A table with its columns parsed."""

    table: Table
    columns: dict[str, Column]
    values: pd.DataFrame
    unread: pd.DataFrame  # true where a cell holds something that isn't of its column's type
    notes: list[Note]


def type_table(table: Table, choices: Choices, known: Schema | None = None) -> TypedTable:
    """Decides how each column is read, and reads it.

    A column of the `known` schema is read as it was then, for as long as its cells still fit.
    """
    missing = table.options.missing
    # Sorted, so that the order of a file's columns changes nothing.
    names = sorted(table.cells, key=lambda name: (_natural_order(name), name))
    cells = {name: Cells.of(table.cells[name], missing) for name in names}
    keeps_na = _is_na_a_class(table.cells[choices.target], cells[choices.target])
    if keeps_na:
        cells[choices.target] = Cells.of(table.cells[choices.target], missing, keeps_na)
    conventions = _conventions(table, cells)
    earlier = _earlier_columns(table, choices, known) if known else {}
    resaved = known is not None and table.separator != known.separator
    read = {}
    for name in names:
        role = choices.use.get(name, "")
        if name == choices.target and choices.task == "regression":
            role = "number"
        blank = Column(name, role, table.headers.get(name, name), missing)
        blank = replace(blank, keeps_na=keeps_na and name == choices.target)
        try:
            kept = _as_before(blank, earlier.get(name), cells[name], conventions, resaved)
            read[name] = kept or _inferred(blank, cells[name], conventions, choices)
        except InputError:
            if name not in choices.ignore or name == choices.time:
                raise
            read[name] = _parsed(replace(blank, role="category"), cells[name])
    column, _ = read[choices.target]
    if column.role not in ("number", "category"):
        read[choices.target] = _as_classes(column, cells[choices.target], choices)
    typed = _assembled(table, read, cells)
    unused = set(choices.ignore) - {choices.time}
    notes = [note for note in typed.notes if note.column not in unused]
    used = [column for column in typed.columns.values() if column.name not in choices.ignore]
    return replace(typed, notes=notes + _unit_note(used))


def apply_schema(source: Table | TypedTable, schema: Schema) -> TypedTable:
    """Those of a stored schema's columns that the table has, read the schema's way.

    Columns that are typed in that way already are not read again.
    """
    table = source if isinstance(source, Table) else source.table
    found = {column: name for column in schema.columns if (name := table.lookup(column.name))}
    done = {}
    if isinstance(source, TypedTable):
        done = {one: name for one, name in found.items() if _reads_alike(source.columns[name], one)}
    columns, cells = settle(table, schema, [column for column in found if column not in done])
    read = {column.name: _parsed(column, cells[column.name]) for column in columns}
    typed = _assembled(table, read, cells)
    if not isinstance(source, TypedTable):
        return typed

    def merged(earlier: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
        reused = earlier[list(done.values())].set_axis([column.name for column in done], axis=1)
        return pd.concat([reused, new], axis=1)[[column.name for column in found]]

    return replace(
        typed,
        columns={column.name: column for column in done} | typed.columns,
        values=merged(source.values, typed.values),
        unread=merged(source.unread, typed.unread),
    )


def settle(
    table: Table, schema: Schema, columns: list[Column]
) -> tuple[list[Column], dict[str, Cells]]:
    """Stored columns as they apply to new rows, which settle only what training left open."""
    extra = table.options.missing
    columns = [
        replace(column, missing=tuple(dict.fromkeys(column.missing + extra))) for column in columns
    ]
    cells = {
        one.name: Cells.of(table.cells[table.find(one.name)], one.missing, one.keeps_na)
        for one in columns
    }
    conventions = _conventions(table, cells)
    resaved = table.separator != schema.separator
    return [conventions.settled(column, resaved) for column in columns], cells


def _is_na_a_class(raw: pd.Series, cells: Cells) -> bool:
    """Among codes such as EU and APAC, NA is North America or Namibia."""
    labels = cells.texts[cells.texts != ""]
    if labels.empty or holds_numbers(raw) or not labels.str.fullmatch("[A-Z]{2,5}").all():
        return False
    is_region = labels.isin(_REGIONS).any() or (len(labels) > 2 and labels.str.len().eq(2).all())
    return bool(is_region and raw.astype("str").str.strip().eq("NA").any())


def _natural_order(name: str) -> list[tuple[str, int]]:
    return [(word, int(n or -1)) for word, n in re.findall("([^0-9]*)([0-9]*)", name_key(name))]


def _conventions(table: Table, cells: dict[str, Cells]) -> Conventions:
    texts = {name: one.texts for name, one in cells.items()}
    counts = {name: one.counts() for name, one in cells.items()}
    return Conventions.of(texts, counts, table.options, table.origin, table.separator)


def _parsed(column: Column, cells: Cells) -> tuple[Column, Parsed]:
    return column, cells.parse(column)


def _earlier_columns(table: Table, choices: Choices, known: Schema) -> dict[str, Column]:
    """The known columns by today's names. A role that an option set ends with that option."""
    return {
        name: column
        for column in known.columns
        if (name := table.lookup(column.name))
        and (column.name not in known.given_roles or choices.use.get(name))
    }


def _as_before(
    blank: Column, earlier: Column | None, cells: Cells, conventions: Conventions, resaved: bool
) -> tuple[Column, Parsed] | None:
    """The column as an earlier table taught it, unless an option or its cells say otherwise."""
    if earlier is None or blank.role not in ("", earlier.role):
        return None
    # A few repeated remarks grow into free text.
    if earlier.role == "category" and not blank.role and is_text(cells, cells.sample()):
        return None
    column = replace(
        earlier,
        name=blank.name,
        header=blank.header,
        missing=blank.missing,
        keeps_na=blank.keeps_na,
    )
    column, values = _parsed(conventions.settled(column, resaved), cells)
    unread = cells.unread(values).sum()
    readable = pd.notna(values).sum()
    return None if unread > _MOST_UNREAD * (unread + readable) else (column, values)


def _inferred(
    blank: Column, cells: Cells, conventions: Conventions, choices: Choices
) -> tuple[Column, Parsed]:
    column, values = _parsed(infer(blank, cells, conventions), cells)
    if column.name == choices.target:
        # A few ranges are classes, such as age bands.
        is_banded = column.rough and not blank.role and len(pd.unique(values)) <= _MOST_BANDS
        return _parsed(replace(blank, role="category"), cells) if is_banded else (column, values)
    if blank.role and cells.unread(values).mean() > _MOST_UNREAD:
        raise InputError(f"--use can't make a {blank.role}: {cells.stray_note(column, values)[0]}")
    if blank.role or column.role != "number":
        return column, values
    # The numbers in "store_id" are names: 7 is no more than 6.
    are_names = is_named_code(column.name) and whole_numbers(np.asarray(values))
    if are_names or conventions.holds_lists(column.name):
        return _parsed(replace(column, role="category"), cells)
    return column, values


def _as_classes(target: Column, cells: Cells, choices: Choices) -> tuple[Column, Parsed]:
    if target.role == "date" and choices.task is None:
        raise InputError(
            f'The target "{target.name}" holds dates. Predict a number of days instead.'
        )
    return _parsed(replace(target, role="category"), cells)


def _reads_alike(today: Column, stored: Column) -> bool:
    """Whether today's reading keeps every decision of the stored one."""
    return (
        all(getattr(today, key) == getattr(stored, key) for key in _DECISIONS)
        and set(stored.missing) <= set(today.missing)
        and stored.decimal in (None, today.decimal)
        and stored.day_first in (None, today.day_first)
    )


def _assembled(
    table: Table, read: dict[str, tuple[Column, Parsed]], cells: dict[str, Cells]
) -> TypedTable:
    index = pd.RangeIndex(len(table.cells))
    values = {name: parsed for name, (_, parsed) in read.items()}
    unread = {name: cells[name].unread(parsed) for name, parsed in values.items()}
    return TypedTable(
        table=table,
        columns={name: column for name, (column, _) in read.items()},
        values=pd.DataFrame(values, index=index),
        unread=pd.DataFrame(unread, index=index),
        notes=[note for name in read for note in cells[name].stray_note(*read[name])],
    )


def _unit_note(columns: list[Column]) -> list[Note]:
    units = [f'"{column.name}" in {column.unit}' for column in columns if column.unit]
    notes = []
    if units:
        notes.append(info("units", f"Read as numbers without their unit: {', '.join(units)}."))
    if rough := [column.name for column in columns if column.rough and column.role == "number"]:
        text = f"In {quoted(rough)}, a range counts as its middle, and 100+ as 100."
        notes.append(info("rough_amounts", text, only(rough)))
    return notes
