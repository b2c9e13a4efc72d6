"""From a table's cells to the `Dataset` that a run learns from."""

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted
from foldwise.io.table import Table, lines_of
from foldwise.job import FEATURE_ROLES, ColumnOptions
from foldwise.notes import Note, warning
from foldwise.predictor.schema import Schema
from foldwise.schema.choices import choices_of
from foldwise.schema.dataset import Dataset
from foldwise.schema.hashes import group_hashes
from foldwise.schema.roles import assign_roles
from foldwise.schema.target import categories_of, read_target
from foldwise.schema.typed import type_table

FEWEST_ROWS = 8


def prepare(table: Table, options: ColumnOptions, known: Schema | None = None) -> Dataset:
    """Types every column, drops the rows without a target, and gives each column its role.

    `known` is the schema of the job's earlier data, whose decisions are kept.
    """
    choices = choices_of(table, options)
    typed = type_table(table, choices, known)
    target = read_target(typed, choices.target, choices.task, known)
    notes = [*table.notes, *target.notes, *typed.notes]

    usable = ~np.isnan(target.y)
    notes += _dropped(~usable, "a blank or unusable", choices.target, table)
    times = _times(typed.values, choices.time)
    if choices.time and times is not None:
        notes += _dropped(usable & np.isnan(times), "no time in", choices.time, table)
        usable &= ~np.isnan(times)
    y = target.y[usable]
    _check_target(y, choices.target, bool(target.labels), table.origin)
    values = typed.values.drop(columns=choices.target)
    if not usable.all():
        values = values[usable].reset_index(drop=True)

    roles = assign_roles(values, typed.columns, choices, known.names if known else None, y)
    features = roles.having(*FEATURE_ROLES)
    if not features:
        reasons = ", ".join(f'"{name}" is {role}' for name, role in roles.by_column.items())
        raise InputError(
            f'{table.origin} has no column to predict "{choices.target}" from: '
            f"{reasons or 'it is the only one'}. Add columns, or bring one back with --use."
        )

    labels = target.labels
    if labels:
        present, y = np.unique(y, return_inverse=True)
        labels = tuple(labels[int(code)] for code in present)
    raw_target = table.cells[choices.target]
    categories = categories_of(raw_target, labels)
    schema = Schema(
        inputs=tuple(typed.columns[name] for name in features),
        target=typed.columns[choices.target],
        names=tuple(table.cells),
        separator=table.separator,
        labels=labels,
        categories=categories,
        ordered=bool(categories) and raw_target.cat.ordered,
        given_roles=tuple(name for name, role in choices.use.items() if role),
    )
    return Dataset(
        values=values[features],
        y=y,
        schema=schema,
        roles={name: roles.by_column.get(name, "target") for name in table.cells},
        choices=choices,
        typed=typed,
        rows=np.flatnonzero(usable),
        aside=values[roles.having("identifier", "ignored")],
        ignored_features=roles.ignored_features,
        groups=group_hashes(values, choices.group) if choices.group else None,
        times=None if times is None else times[usable],
        notes=(*notes, *roles.notes),
    )


def _dropped(rows: np.ndarray, fault: str, column: str, table: Table) -> list[Note]:
    if not rows.any():
        return []
    count = counted(int(rows.sum()), "row")
    where = lines_of(table.cells.index[rows][:4])
    cells = table.cells[column][rows].dropna().astype("str").str.strip()
    written = f", such as {quoted(cells[cells != ''].unique()[:3])}" if (cells != "").any() else ""
    remedy = (
        ' If "NA" is a label, write it another way, such as "N.A.".' if '"NA"' in written else ""
    )
    text = f'Dropped {count} with {fault} "{column}"{written} ({where}).{remedy}'
    return [warning("rows_dropped", text, column)]


def _times(values: pd.DataFrame, name: str | None) -> np.ndarray | None:
    if name is None:
        return None
    times = pd.to_numeric(values[name].astype(object), errors="coerce").to_numpy("float64")
    if np.isnan(times).mean() > 0.5:
        raise InputError(f'--time needs dates or numbers, and "{name}" holds neither.')
    return np.asarray(times)


def _check_target(y: np.ndarray, name: str, classes: bool, origin: str) -> None:
    if len(y) < FEWEST_ROWS:
        raise InputError(
            f'{origin} has {counted(len(y), "row")} with a value in "{name}", which is too few: '
            f"foldwise needs at least {FEWEST_ROWS}."
        )
    distinct = len(pd.unique(y))
    if distinct == 1:
        kind = "class" if classes else "value"
        raise InputError(f'The target "{name}" has only one {kind}, so there is nothing to learn.')
    if classes and distinct > 0.8 * len(y):
        raise InputError(
            f'Nearly every row has its own class in "{name}", so there is nothing to learn. '
            "Name another --target, or add --task regression if these are amounts."
        )
