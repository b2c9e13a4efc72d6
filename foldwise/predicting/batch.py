"""Predicts for a batch of any size, a part at a time, and holds the batch to the job's suite."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.table import Table, unique_names
from foldwise.job import PredictOptions, ReadOptions
from foldwise.notes import Note, warning
from foldwise.predicting.reasons import reasons_for
from foldwise.predictor.model import Model
from foldwise.predictor.schema import Schema
from foldwise.schema.batch import Rows, batch_parts
from foldwise.schema.new_rows import NewRows
from foldwise.tracking.registry import Registry, Version
from foldwise.validation import batches
from foldwise.validation.gate import Validation
from foldwise.validation.suite import Suite


@dataclass(frozen=True, repr=False)
class Batch:
    """What is known of a batch once it has been predicted."""

    version: Version
    model: Model
    schema: Schema  # with the spellings that the batch settled
    suite: Suite
    rows: int
    totals: np.ndarray  # the rows predicted for each class, or the sum of the predicted numbers
    sample: Table
    notes: list[Note]


def predict_batch(
    registry: Registry, source: Rows, options: PredictOptions, keep: Callable[[pd.DataFrame], None]
) -> Batch:
    """Gives `keep` each part with its answers. They count only if this returns.

    It raises `DataError` for a batch that fails the suite.
    """
    version = registry.get(options.version)
    schema, model = registry.load(version)
    _check_interval(model, version, options.interval)
    suite = suite_of(registry, version)
    gate = None if options.no_check else suite
    path = registry.reader.workspace.suite(registry.name)
    reading = ReadOptions(**{key: getattr(options, key) for key in ReadOptions.model_fields})
    rows = NewRows(model, schema)
    sample = batches.Reservoir()
    totals = np.zeros(len(model.labels) or 1)
    count = 0
    for part in batch_parts(source, schema, reading, options.query):
        values = rows.read(part)
        sample.add(part)
        if gate:
            _require(batches.check_part(gate, rows.schema, part), path)
            if part.is_whole and sample.table:
                _require(batches.check_sample(gate, rows.schema, sample.table), path)
                gate = None
        answers = model.answers(values, options.interval)
        totals += _totals(answers["prediction"], model)
        count += len(answers)
        if options.reasons:
            cells = pd.DataFrame({name: part.cells[part.find(name)] for name in values})
            reasons = reasons_for(model, values, cells, options.reasons, version.card.positive)
            answers = answers.join(reasons)
        inputs = source if isinstance(source, pd.DataFrame) else part.cells
        if options.keep:
            inputs = inputs.iloc[
                :,
                [part.cells.columns.get_loc(part.find(one)) for one in dict.fromkeys(options.keep)],
            ]
        keep(_side_by_side(inputs, answers))
    assert sample.table
    if gate:
        _require(batches.check_sample(gate, rows.schema, sample.table), path)
    notes = rows.notes
    if not version.card.beats_baseline:
        text = f"Version {version.number} didn't beat the baseline: these may be mere guesses."
        notes.append(warning("no_signal", text))
    return Batch(version, model, rows.schema, suite, count, totals, sample.table, notes)


def suite_of(registry: Registry, version: Version) -> Suite:
    """The workspace's own suite, or else the one that the version's run met."""
    path = registry.reader.workspace.suite(registry.name)
    if path.exists():
        return Suite.load(path)
    with registry.suite(version) as file:
        return Suite.load(file)


def _check_interval(model: Model, version: Version, level: float | None) -> None:
    if level is None:
        return
    if model.labels:
        raise InputError("--interval is for numbers. For classes, see the probability columns.")
    if model.spread is None:
        raise InputError(f"Version {version.number} has no intervals. Train again with --force.")
    if level > model.spread.highest_level:
        raise InputError(
            f"Version {version.number} was checked on too few rows for --interval {level}. "
            f"Ask for at most {int(100 * model.spread.highest_level) / 100}."
        )


def _require(validation: Validation | None, path: Path) -> None:
    if validation and validation.failures:
        raise validation.error(path, "add --no-check. Nothing was written.")


def _totals(predictions: pd.Series, model: Model) -> np.ndarray:
    if not model.labels:
        return np.array([predictions.sum()])
    return np.asarray(predictions.value_counts().reindex(list(model.labels), fill_value=0))


def _side_by_side(inputs: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Our columns keep their names, so an input column that has one of them gives way."""
    free = unique_names([*answers, *inputs])[answers.shape[1] :]
    names = [other if name in answers else name for name, other in zip(inputs, free, strict=True)]
    return pd.concat([inputs.reset_index(drop=True).set_axis(names, axis=1), answers], axis=1)
