"""Gives every column a role. All of this is decided on all rows, and none of it sees the target."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted, suggestion
from foldwise.estimators.columns import Column, name_key
from foldwise.io.table import Table, lines_of
from foldwise.job import FEATURE_ROLES, Job
from foldwise.schema.conventions import Conventions
from foldwise.schema.dataset import Dataset, group_hashes, row_hashes
from foldwise.schema.identifiers import is_identifier, is_named_id, whole_numbers
from foldwise.schema.inference import Cells, infer
from foldwise.schema.target import read_target

FEWEST_ROWS = 8


@dataclass(frozen=True)
class Choices:
    """The columns that the options name, as the table spells them."""

    target: str
    ignore: list[str]
    use: dict[str, str]  # to a role, or to "" for the inferred one
    group: str | None
    time: str | None


def choices_of(table: Table, job: Job) -> Choices:
    if job.target is None and not job.is_example:
        columns = quoted(table.cells.columns, most=24)
        raise InputError(f"Name the column to predict with --target. {table.origin} has {columns}.")
    use = {}
    for entry in job.use:
        name, _, role = (entry, "", "") if table.lookup(entry) else entry.rpartition("=")
        if name and role and role not in FEATURE_ROLES:
            raise InputError(f'No role "{role}" for --use. {suggestion(role, FEATURE_ROLES)}')
        use[table.find(name or entry)] = role if name else ""
    choices = Choices(
        table.find(job.target or "target"),
        [table.find(name) for name in job.ignore],
        use,
        job.group and table.find(job.group),
        job.time and table.find(job.time),
    )
    if choices.target in (*choices.ignore, *use, choices.group, choices.time):
        raise InputError(f'"{choices.target}" is the target, so no other option can name it.')
    if both := [name for name in use if name in choices.ignore]:
        raise InputError(f"Both --use and --ignore name {quoted(both)}. Keep one of them.")
    return choices


def natural_order(name: str) -> list[tuple[str, int]]:
    return [(word, int(n or -1)) for word, n in re.findall("([^0-9]*)([0-9]*)", name_key(name))]


def prepare(table: Table, job: Job) -> Dataset:
    choices = choices_of(table, job)
    cells = {name: Cells.of(raw, job.missing) for name, raw in table.cells.items()}
    texts = {name: one.texts for name, one in cells.items()}
    conventions = Conventions.of(texts, job, table.origin, table.separator)

    def blank(name: str) -> Column:
        return Column(name, choices.use.get(name, ""), table.headers.get(name, name), job.missing)

    target = read_target(blank(choices.target), cells[choices.target], conventions, job.task)
    notes = [*table.notes, *target.notes]
    columns = {}
    parsed = {}
    # Sorted, so that the order of a file's columns changes nothing.
    for name in sorted(set(cells) - {choices.target}, key=lambda name: (natural_order(name), name)):
        unused = name in choices.ignore and name != choices.time
        columns[name], parsed[name] = _read(blank(name), cells[name], conventions, unused)
        notes += [] if unused else cells[name].stray_note(columns[name], parsed[name])
    read = (target.column, *columns.values())
    if units := [
        f'"{c.name}" in {c.unit}' for c in read if c.unit and c.name not in choices.ignore
    ]:
        notes.append(f"Read as numbers without their unit: {', '.join(units)}.")
    values = pd.DataFrame(parsed, index=pd.RangeIndex(len(table.cells)))
    usable = ~np.isnan(target.y)
    notes += _dropped(~usable, f'a blank or unusable "{choices.target}"', table)
    times = _times(values, choices.time)
    if times is not None:
        notes += _dropped(usable & np.isnan(times), f'no time in "{choices.time}"', table)
        usable &= ~np.isnan(times)
    values = values[usable].reset_index(drop=True)
    y = target.y[usable]
    _check_target(y, choices.target, bool(target.labels), table.origin)
    roles = _roles(values, columns, choices, notes)
    features = [name for name in columns if roles[name] in FEATURE_ROLES]
    if not features:
        raise InputError(
            f'{table.origin} has no column to predict "{choices.target}" from: '
            + (", ".join(f'"{name}" is {roles[name]}' for name in roles) or "it is the only one")
            + ". Add columns, or bring one back with --use."
        )
    present, codes = np.unique(y, return_inverse=True)
    return Dataset(
        values=values[features],
        columns=tuple(columns[name] for name in features),
        target=target.column,
        y=codes if target.labels else y,
        labels=tuple(target.labels[int(code)] for code in present) if target.labels else (),
        roles={name: roles.get(name, "target") for name in cells},
        rows=np.flatnonzero(usable),
        aside=values[[name for name in columns if roles[name] in ("identifier", "ignored")]],
        groups=group_hashes(values, choices.group) if choices.group else None,
        times=None if times is None else times[usable],
        notes=tuple(notes),
    )


def _read(
    blank: Column, cells: Cells, conventions: Conventions, unused: bool
) -> tuple[Column, np.ndarray | pd.Categorical]:
    try:
        column = infer(blank, cells, conventions)
    except InputError:
        if not unused:
            raise
        column = replace(blank, role="category")
    values = cells.parse(column)
    if blank.role and cells.unread(values).mean() > 0.5:
        raise InputError(f"--use can't make a {blank.role}: {cells.stray_note(column, values)[0]}")
    # The numbers in "store_id" are names: 7 is no more than 6.
    named = column.role == "number" and not blank.role and is_named_id(column.name)
    if named and whole_numbers(np.asarray(values)):
        column = replace(column, role="category")
        values = cells.parse(column)
    return column, values


def _dropped(rows: np.ndarray, reason: str, table: Table) -> list[str]:
    where = lines_of(table.cells.index[rows][:4])
    return [f"Dropped {counted(int(rows.sum()), 'row')} with {reason} ({where})."] * bool(
        rows.any()
    )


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


def _roles(
    values: pd.DataFrame, columns: dict[str, Column], choices: Choices, notes: list[str]
) -> dict[str, str]:
    distinct = values[~pd.Series(row_hashes(values)).duplicated()]
    roles = {}
    for name, column in columns.items():
        if name in choices.ignore:
            roles[name] = "ignored"
        elif name in choices.use:
            roles[name] = column.role
        elif name == choices.group:
            roles[name] = "group"
        elif values[name].nunique(dropna=False) <= 1:
            roles[name] = "constant"
        else:
            is_id = is_identifier(name, column.role, distinct[name])
            roles[name] = "identifier" if is_id else column.role
    identifiers = [name for name, role in roles.items() if role == "identifier"]
    if not set(roles.values()) & set(FEATURE_ROLES):
        unnamed = [n for n in identifiers if columns[n].role == "number"] or identifiers
        if len(unnamed) == 1:
            roles[unnamed[0]] = columns[unnamed[0]].role
            notes.append(f'Kept "{unnamed[0]}", the only feature, although it could be an id.')
    reasons = {"identifier": "naming rows, not describing them", "constant": "never changing"}
    for role, reason in reasons.items():
        if names := [name for name in roles if roles[name] == role]:
            notes.append(f"Set aside {quoted(names)} for {reason}; --use brings a column back.")
    return roles


def roles_text(roles: dict[str, str]) -> str:
    """A line for each role."""
    names: dict[str, list[str]] = {"target": []}
    for name, role in roles.items():
        names.setdefault(role, []).append(name)
    return "\n".join(f"  {role:<11}{quoted(found, most=30)}" for role, found in names.items())
