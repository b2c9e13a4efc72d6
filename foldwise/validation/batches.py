"""The gate for rows to predict, which come a part at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.io.table import Table
from foldwise.predictor.columns import name_key
from foldwise.predictor.schema import Schema
from foldwise.schema.typed import apply_schema
from foldwise.validation import rules
from foldwise.validation.breaches import column_of
from foldwise.validation.frame import frame_of
from foldwise.validation.gate import Validation, check, may_breach
from foldwise.validation.luck import Sample
from foldwise.validation.suite import Suite

_SAMPLE_CELLS = 400_000
_FEWEST_SAMPLE_ROWS = 500
_MOVED_SHARE = 0.15  # of a category's rows, that would have to change their level


class Reservoir:
    """A random sample of bounded size from all the rows that were added."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._draws = np.empty(0)
        self.table: Table | None = None

    def add(self, part: Table) -> None:
        size = max(_SAMPLE_CELLS // max(part.cells.shape[1], 1), _FEWEST_SAMPLE_ROWS)
        cells = pd.concat([self.table.cells, part.cells]) if self.table else part.cells
        draws = np.append(self._draws, self._random.random(len(part.cells)))
        kept = np.sort(np.argsort(draws)[:size])
        self._draws = draws[kept]
        self.table = replace(part, cells=cells.iloc[kept])


def for_model(suite: Suite, schema: Schema) -> Suite:
    """The suite, reading its columns as the model does. That may be an older or newer one."""
    read = {name_key(column.name): column for column in schema.inputs}
    inputs = [
        replace(read[key], name=column.name)
        for column in suite.schema.inputs
        if (key := name_key(column.name)) in read and read[key].role == column.role
    ]
    return replace(
        suite, schema=replace(suite.schema, inputs=tuple(inputs), separator=schema.separator)
    )


def check_part(suite: Suite, schema: Schema, part: Table) -> Validation | None:
    """Holds every row to the expectations that the user wrote or edited."""
    own = [one for one in suite.expectations if column_of(one) is None or rules.is_edited(one)]
    return _check(suite, schema, [one for one in own if "column_set" not in one["kwargs"]], part)


def check_sample(suite: Suite, schema: Schema, sample: Table) -> Validation | None:
    """Holds a sample to the learned expectations that can stop a batch."""
    learned = [one for one in _learned(suite) if one.get("severity", "critical") == "critical"]
    return _check(suite, schema, learned, sample)


def drifted_columns(suite: Suite, schema: Schema, sample: Table) -> list[str]:
    """The columns whose mean has moved, or whose levels are new or in another mix."""
    fitted = for_model(suite, schema).schema
    frame = frame_of(apply_schema(sample, fitted), fitted.inputs)
    watched = [one for one in _learned(suite) if one["meta"]["rule"] in ("drift", "levels")]
    rows = Sample(frame, watched, is_whole=False)
    return [
        name
        for one in watched
        if (name := one["kwargs"]["column"]) in frame
        and frame[name].count()
        and (may_breach(one, rows) or _has_another_mix(one, frame[name].dropna()))
    ]


def _learned(suite: Suite) -> list[rules.Expectation]:
    return [one for one in suite.expectations if column_of(one) and not rules.is_edited(one)]


def _check(
    suite: Suite, schema: Schema, expectations: list[rules.Expectation], table: Table
) -> Validation | None:
    if not expectations or table.cells.empty:
        return None
    fitted = for_model(suite, schema)
    unread = {one.name for one in suite.schema.columns} - {one.name for one in fitted.schema.inputs}
    absent = {name for one in expectations if (name := column_of(one)) and not table.lookup(name)}
    return check(replace(fitted, expectations=expectations), table, unread | absent, screened=True)


def _has_another_mix(expectation: rules.Expectation, cells: pd.Series) -> bool:
    if "shares" not in expectation["meta"]:
        return False
    before = pd.Series(expectation["meta"]["shares"], expectation["kwargs"]["value_set"])
    moved = cells.value_counts(normalize=True).sub(before, fill_value=0).abs().sum() / 2
    return bool(moved > _MOVED_SHARE + np.sqrt(len(before) / len(cells)))
