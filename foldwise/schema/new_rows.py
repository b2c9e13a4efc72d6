"""Has a stored model read new rows, and says what is doubtful about them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import pandas as pd

from foldwise.errors import counted, quoted
from foldwise.io.table import Table, lines_of
from foldwise.notes import Note, warning
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.schema.batch import require_inputs
from foldwise.schema.inference import stray_note
from foldwise.schema.typed import settle

_FAR = 3  # times the range of the training rows
_EXAMPLES = 50
_MOST_READING_NOTES = 10


@dataclass
class _Tally:
    """Some doubtful cells of one column: how many, and the first of them by line."""

    count: int = 0
    first: pd.Series = field(default_factory=lambda: pd.Series(dtype=object))

    def add(self, cells: pd.Series) -> None:
        self.count += len(cells)
        examples = cells.head(_EXAMPLES - len(self.first)).astype(object)
        self.first = pd.concat([self.first, examples]) if len(self.first) else examples


class NewRows:
    """Reads the parts of one batch for a model, and keeps count of the doubts."""

    def __init__(self, model: Model, schema: Schema) -> None:
        self._model = model
        self.schema = schema  # with the spellings that the batch has settled so far
        self._reading: dict[Note, None] = {}
        self._unread = {column.name: _Tally() for column in schema.inputs}
        self._unseen = {name: _Tally() for name in model.levels}
        self._far = {name: _Tally() for name in model.ranges}

    def read(self, table: Table) -> pd.DataFrame:
        """The table's cells as the model's own code parses them."""
        require_inputs(table, self.schema)
        columns, cells = settle(table, self.schema, list(self.schema.inputs))
        self.schema = replace(self.schema, inputs=tuple(columns), separator=table.separator)
        readings = {
            one.name: {"missing": one.missing, "decimal": one.decimal, "day_first": one.day_first}
            for one in columns
        }
        rows = pd.DataFrame({name: one.raw for name, one in cells.items()})
        values = self._model.read(rows, readings)
        if len(self._reading) < _MOST_READING_NOTES:
            self._reading |= dict.fromkeys(table.notes)
        for name in (one.name for one in columns if one.role in ("number", "date")):
            self._unread[name].add(rows[name][cells[name].unread(values[name].to_numpy())])
        self._count_odd_values(values.set_axis(table.cells.index))
        return values

    def _count_odd_values(self, values: pd.DataFrame) -> None:
        for name, levels in self._model.levels.items():
            self._unseen[name].add(values[name][~values[name].isin([*levels, ""])])
        for name, (low, high) in self._model.ranges.items():
            if room := _FAR * (high - low):
                cells = values[name]
                self._far[name].add(cells[(cells < low - room) | (cells > high + room)])

    @property
    def notes(self) -> list[Note]:
        columns = {column.name: column for column in self.schema.inputs}
        notes = list(self._reading)
        notes += [
            stray_note(columns[name], one.first, one.count) for name, one in _found(self._unread)
        ]
        for name, tally in _found(self._unseen):
            examples = quoted(tally.first.unique(), most=3)
            text = f'"{name}" has unseen levels in {counted(tally.count, "row")}: {examples}.'
            notes.append(warning("unseen_levels", text, name))
        # Such as 44 for 44%, or grams for kilograms.
        for name, tally in _found(self._far):
            low, high = self._model.ranges[name]
            text = (
                f'"{name}" is far outside its range in training, {low:g} to {high:g}, in '
                f"{counted(tally.count, 'row')} ({lines_of(tally.first.index)}). Check its unit."
            )
            notes.append(warning("far_out", text, name))
        return notes


def _found(tallies: dict[str, _Tally]) -> Iterable[tuple[str, _Tally]]:
    return [(name, tally) for name, tally in tallies.items() if tally.count]
