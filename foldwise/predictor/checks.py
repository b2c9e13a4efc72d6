"""Check rows: a few made-up rows, stored with their answers, that a model must answer alike."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .columns import Column
from .model import Model

_ROWS = 12
_TOLERANCE = 1e-4  # of a typical answer; single precision differs this much between processors
_TEXTS = [
    "Call NOW for the free offer!",
    "it is a good day, thank you",
    "很好，就是太慢了",
    "no 123",
]


def make_checks(model: Model) -> dict[str, Any]:
    """Rows of raw cells and the model's answers, for JSON. They hold no row of the user's data."""
    random = np.random.default_rng(0)
    filled = {column.name: _cells(model, column, random) for column in model.schema.inputs}
    with_blanks = {name: ["", *cells] for name, cells in filled.items()}
    for rows in (with_blanks, filled):
        # A user's own pipeline may refuse blanks, or made-up cells altogether.
        with suppress(Exception):
            answers = _answers(model, rows)
            # An estimator that answers at random can't be held to its answers.
            if np.array_equal(answers, _answers(model, rows)) and np.isfinite(answers).all():
                return {"rows": rows, "answers": answers.tolist()}
    return {}


def passes(model: Model, checks: dict[str, Any]) -> bool:
    """Whether the model still gives the stored answers."""
    if not checks:
        return True
    stored = np.array(checks["answers"])
    allowed = _TOLERANCE * np.median(np.abs(stored))
    found = _answers(model, checks["rows"])
    return found.shape == stored.shape and np.allclose(found, stored, _TOLERANCE, allowed + 1e-9)


def _answers(model: Model, rows: dict[str, list[str]]) -> np.ndarray:
    predicted = model.predictions(model.read(pd.DataFrame(rows, dtype="str")))
    return predicted.values if predicted.scores is None else predicted.scores


def _cells(model: Model, column: Column, random: np.random.Generator) -> list[str]:
    if column.role == "text":
        return [str(text) for text in random.choice(_TEXTS, _ROWS)]
    if column.role == "category":
        levels = model.levels[column.name]
        return [str(levels[position]) for position in random.integers(len(levels), size=_ROWS)]
    if column.role == "date":
        moments = np.datetime64("2024-01-01T00:00") + random.integers(500_000, size=_ROWS)
        return [str(moment)[-5:] if column.clock else str(moment) for moment in moments]
    low, high = model.ranges.get(column.name, (0, 1))
    numbers = low + random.random(_ROWS) * (high - low)
    return [f"{number:.5e}".replace(".", column.decimal or ".") for number in numbers]
