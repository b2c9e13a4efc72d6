"""The columns that a job's options name."""

from dataclasses import dataclass

from foldwise.errors import InputError, quoted, suggestion
from foldwise.io.table import Table
from foldwise.job import FEATURE_ROLES, ColumnOptions, Task


@dataclass(frozen=True)
class Choices:
    """The columns that the options name, as the table spells them."""

    target: str
    ignore: list[str]
    use: dict[str, str]  # to a role, or to "" for the inferred one
    group: str | None
    time: str | None
    task: Task | None  # None to infer it


def choices_of(table: Table, options: ColumnOptions) -> Choices:
    """Finds each named column, and refuses options that contradict each other."""
    target = options.target or table.target
    if target is None:
        columns = quoted(table.cells.columns, most=24)
        raise InputError(f"Name the column to predict with --target. {table.origin} has {columns}.")
    use = {}
    for entry in options.use:
        name, _, role = (entry, "", "") if table.lookup(entry) else entry.rpartition("=")
        if name and role and role not in FEATURE_ROLES:
            raise InputError(f'No role "{role}" for --use. {suggestion(role, FEATURE_ROLES)}')
        use[table.find(name or entry)] = role if name else ""
    choices = Choices(
        table.find(target),
        [table.find(name) for name in options.ignore],
        use,
        options.group and table.find(options.group),
        options.time and table.find(options.time),
        options.task,
    )
    if choices.target in (*choices.ignore, *use, choices.group, choices.time):
        raise InputError(f'"{choices.target}" is the target, so no other option can name it.')
    if both := [name for name in use if name in choices.ignore]:
        raise InputError(f"Both --use and --ignore name {quoted(both)}. Keep one of them.")
    return choices
