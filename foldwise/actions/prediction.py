"""Scores new rows with a registered version. It needs no Prefect server."""

from pathlib import Path

import pandas as pd

from foldwise.io.table import unique_names
from foldwise.job import ReadOptions
from foldwise.notes import Note, warning
from foldwise.schema.batch import frame_batch, read_batch
from foldwise.schema.new_rows import far_out, read_for, unseen_levels
from foldwise.tracking.registry import open_registry
from foldwise.workspace import Workspace


def predict_rows(
    name: str,
    source: Path | pd.DataFrame,
    version: int | None,
    workspace: Workspace,
    options: ReadOptions,
) -> tuple[pd.DataFrame, list[Note]]:
    """The input's columns with the predictions, and notes about the rows."""
    with open_registry(workspace, name) as registry:
        chosen = registry.get(version)
        schema, model = registry.load(chosen)
    if isinstance(source, Path):
        table = read_batch(source, schema, options)
        inputs = table.cells
    else:
        table = frame_batch(source, schema, options)
        inputs = source
    values, unreadable = read_for(model, schema, table)
    notes = [*table.notes, *unreadable, *unseen_levels(model, values)]
    notes += far_out(model, values, table.cells.index)
    if not chosen.card.beats_baseline:
        text = f"Version {chosen.number} didn't beat the baseline: these may be mere guesses."
        notes.append(warning("no_signal", text))
    return _side_by_side(inputs, model.answers(values)), notes


def _side_by_side(inputs: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Our columns keep their names, so an input column that has one of them gives way."""
    free = unique_names([*answers, *inputs])[answers.shape[1] :]
    names = [other if name in answers else name for name, other in zip(inputs, free, strict=True)]
    return pd.concat([inputs.reset_index(drop=True).set_axis(names, axis=1), answers], axis=1)
