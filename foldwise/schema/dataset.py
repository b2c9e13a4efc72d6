"""A table once its columns have roles: what the learning code works on."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.io.table import Table
from foldwise.job import Task
from foldwise.notes import Note
from foldwise.predictor.columns import Column, distinct_cells, level_key
from foldwise.predictor.schema import Schema
from foldwise.schema.choices import Choices
from foldwise.schema.hashes import row_hashes
from foldwise.schema.typed import TypedTable


@dataclass(frozen=True, repr=False)
class Dataset:
    """The usable rows of a table, as parsed features and a target."""

    values: pd.DataFrame  # parsed features, in the order of `columns`
    y: np.ndarray  # numbers, or positions in `labels`
    schema: Schema
    roles: dict[str, str]  # every column of the table, in its order
    choices: Choices
    typed: TypedTable  # the whole table
    rows: np.ndarray  # each row's position in that table
    aside: pd.DataFrame  # parsed identifiers and ignored columns
    ignored_features: tuple[str, ...] = ()  # those ignored columns that would have been features
    groups: np.ndarray | None = None  # a hash of each row's group
    times: np.ndarray | None = None
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        size = f"{len(self.y):,} rows and {len(self.columns):,} features"
        return f'<{size} for the {self.task} of "{self.target.name}">'

    @property
    def table(self) -> Table:
        return self.typed.table

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.schema.inputs

    @property
    def target(self) -> Column:
        return self.schema.target

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes; none for regression."""
        return self.schema.labels

    @property
    def task(self) -> Task:
        return "classification" if self.labels else "regression"

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns if column.role == "text")

    def noting(self, *notes: Note) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def digest(self) -> str:
        """Changes with any cell that a run can see, but not with how the file was saved."""
        digest = hashlib.sha256(
            repr((self.roles, self.labels, self.schema.categories, self.columns)).encode()
        )
        cells = (row_hashes(self.values), row_hashes(self.aside), self.y, self.rows)
        for part in (*cells, self.groups, self.times):
            digest.update(b"" if part is None else np.ascontiguousarray(part).tobytes())
        return digest.hexdigest()[:32]

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            values=self.values.take(rows).reset_index(drop=True),
            aside=self.aside.take(rows).reset_index(drop=True),
            y=self.y[rows],
            rows=self.rows[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
        )

    def without(self, names: list[str], role: str) -> Self:
        """With some features set aside under another role."""
        inputs = tuple(column for column in self.columns if column.name not in names)
        return replace(
            self,
            values=self.values.drop(columns=names),
            schema=replace(self.schema, inputs=inputs),
            roles=self.roles | dict.fromkeys(names, role),
        )

    def with_ignored(self) -> Self:
        """The features as they would be if no column were ignored."""
        wanted = {*self.values, *self.ignored_features}
        inputs = tuple(column for name, column in self.typed.columns.items() if name in wanted)
        everything = pd.concat([self.values, self.aside], axis=1)
        return replace(
            self,
            values=everything[[column.name for column in inputs]],
            schema=replace(self.schema, inputs=inputs),
        )

    def spellings(self, column: Column) -> dict[str, str]:
        """For each level of a category, the commonest way that the table writes it."""
        codes, texts = distinct_cells(self.table.cells[column.name], column.missing)
        rarest_first = [texts[one] for one in np.argsort(np.bincount(codes, minlength=len(texts)))]
        return {level_key(text, column.width): text for text in rarest_first}
