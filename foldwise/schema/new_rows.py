"""Has a stored model read new rows, and says what is doubtful about them."""

import pandas as pd

from foldwise.errors import counted, quoted
from foldwise.io.table import Table, lines_of
from foldwise.notes import Note, warning
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.schema.batch import require_inputs
from foldwise.schema.typed import settle

_FAR = 3  # times the range of the training rows


def read_for(model: Model, schema: Schema, table: Table) -> tuple[pd.DataFrame, list[Note]]:
    """The table's cells as the model's own code parses them, and notes on unreadable ones."""
    require_inputs(table, schema)
    columns, cells = settle(table, schema, list(schema.inputs))
    readings = {
        one.name: {"missing": one.missing, "decimal": one.decimal, "day_first": one.day_first}
        for one in columns
    }
    rows = pd.DataFrame({name: one.raw for name, one in cells.items()})
    values = model.read(rows, readings)
    notes = []
    for column in columns:
        if column.role in ("number", "date"):
            notes += cells[column.name].stray_note(column, values[column.name].to_numpy())
    return values, notes


def unseen_levels(model: Model, values: pd.DataFrame) -> list[Note]:
    """A note for each category with levels that training didn't see."""
    notes = []
    for name, levels in model.levels.items():
        unseen = values[name][~values[name].isin([*levels, ""])]
        if len(unseen):
            examples = quoted(unseen.unique(), most=3)
            text = f'"{name}" has unseen levels in {counted(len(unseen), "row")}: {examples}.'
            notes.append(warning("unseen_levels", text, name))
    return notes


def far_out(model: Model, values: pd.DataFrame, lines: pd.Index) -> list[Note]:
    """A note for each column with numbers such as 44 for 44%, or grams for kilograms."""
    notes = []
    for name, (low, high) in model.ranges.items():
        room = _FAR * (high - low)
        far = lines[(values[name] < low - room) | (values[name] > high + room)]
        if len(far) and room:
            text = (
                f'"{name}" is far outside its range in training, {low:g} to {high:g}, in '
                f"{counted(len(far), 'row')} ({lines_of(far[:4])}). Check its unit."
            )
            notes.append(warning("far_out", text, name))
    return notes
