"""Scores new rows with a registered version. It needs no Prefect server."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from foldwise.errors import counted, quoted
from foldwise.estimators.normalizer import level_codes
from foldwise.io.reading import from_frame
from foldwise.io.table import Table, lines_of, unique_names
from foldwise.job import ReadOptions
from foldwise.runtime.startup import check_server
from foldwise.schema.batch import Schema, by_position, parse_batch, read_batch, require_inputs
from foldwise.search.fitting import quietly
from foldwise.tracking.models import load_model
from foldwise.tracking.registry import Registry
from foldwise.tracking.store import explained, open_store
from foldwise.workspace import Workspace

_CHUNK_ROWS = 50_000


def predict_rows(
    name: str,
    source: Path | pd.DataFrame,
    version: int | None,
    workspace: Workspace,
    options: ReadOptions,
) -> tuple[pd.DataFrame, list[str]]:
    """The input's columns with the predictions, and notes about the rows."""
    check_server("MLFLOW_TRACKING_URI")
    with explained():
        registry = Registry(open_store(workspace), name)
        chosen = registry.get(version)
        shape = registry.shape(chosen)
        pipeline = load_model(registry.store, chosen.card.model_id)
    table = (
        read_batch(source, shape, options) if isinstance(source, Path) else _named(source, shape)
    )
    require_inputs(table, shape)
    batch = parse_batch(table, shape, options)
    answers = _answers(pipeline, batch.values)
    inputs = table.cells.reset_index(drop=True)
    if isinstance(source, pd.DataFrame):
        inputs = source.reset_index(drop=True)
    # Our columns keep their names, so an input column that has one of them gives way.
    free = unique_names([*answers, *inputs])[answers.shape[1] :]
    inputs = inputs.set_axis(
        [b if a in answers else a for a, b in zip(inputs, free, strict=True)], axis=1
    )
    notes = [*table.notes, *batch.notes, *_unseen_levels(pipeline, batch.values)]
    notes += _far_out(pipeline, batch.values.set_axis(table.cells.index))
    if not chosen.card.beats_baseline:
        notes.append(
            f"Version {chosen.number} didn't beat the baseline: these may be mere guesses."
        )
    return pd.concat([inputs, answers], axis=1), notes


def _named(frame: pd.DataFrame, shape: Schema) -> Table:
    table = from_frame(frame, "The DataFrame")
    unnamed = list(frame.columns) == list(range(frame.shape[1]))
    return (
        by_position(table, shape) if unnamed and not any(map(table.lookup, shape.names)) else table
    )


def _answers(pipeline: Pipeline, values: pd.DataFrame) -> pd.DataFrame:
    model = pipeline["model"]
    parts = []
    labels = list(model.labels) if hasattr(model, "predict_proba") else []
    names = [f"probability_{label}" for label in labels]
    # One thread, as in training: equally near neighbours then come in the same order.
    with quietly(), threadpool_limits(1):
        for start in range(0, len(values), _CHUNK_ROWS):
            X = pipeline["features"].transform(values.iloc[start : start + _CHUNK_ROWS])
            chances = np.zeros((X.shape[0], len(labels)))
            if labels:
                chances[:, model.estimator.classes_] = model.predict_proba(X)
            parts.append(pd.DataFrame(chances, columns=names))
            parts[-1].insert(0, "prediction", model.predict(X))
    return (
        pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=["prediction", *names])
    )


def _unseen_levels(pipeline: Pipeline, values: pd.DataFrame) -> list[str]:
    notes = []
    for name, levels in pipeline["features"].normalizer.levels_.items():
        unseen = values[name][(level_codes(values[name], levels) < 0) & (values[name] != "")]
        if len(unseen):
            examples = quoted(unseen.unique(), most=3)
            notes.append(
                f'"{name}" has unseen levels in {counted(len(unseen), "row")}: {examples}.'
            )
    return notes


def _far_out(pipeline: Pipeline, values: pd.DataFrame) -> list[str]:
    """Such as 44 for 44%, or grams for kilograms."""
    notes = []
    for name, (low, high) in pipeline["features"].normalizer.ranges_.items():
        room = 3 * (high - low)
        far = values.index[(values[name] < low - room) | (values[name] > high + room)]
        if len(far) and room:
            notes.append(
                f'"{name}" is far outside its range in training, {low:g} to {high:g}, in '
                f"{counted(len(far), 'row')} ({lines_of(far[:4])}). Check its unit."
            )
    return notes
