"""Check rows: a few made-up rows, stored with their answers, that a model must answer alike."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .cells import CellParser
from .columns import Column
from .model import Model
from .normalizer import Normalizer
from .own import OwnEstimator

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
    is_own = any(isinstance(member.estimator, OwnEstimator) for member in model.members)
    for with_blanks in (True, False):
        # A user's own pipeline may refuse blanks, or made-up cells altogether.
        with suppress(Exception):
            rows, values = _made_up(model.normalizer, with_blanks)
            answers = _answers(model, values)
            # An estimator that answers at random can't be held to its answers.
            is_steady = not is_own or np.array_equal(answers, _answers(model, values))
            if is_steady and np.isfinite(answers).all():
                return {"rows": rows, "answers": answers.tolist()}
    return {}


def passes(model: Model, checks: dict[str, Any]) -> bool:
    """Whether the model still gives the stored answers."""
    if not checks:
        return True
    stored = np.array(checks["answers"])
    allowed = _TOLERANCE * np.median(np.abs(stored))
    found = _answers(model, model.read(pd.DataFrame(checks["rows"], dtype="str")))
    return found.shape == stored.shape and np.allclose(found, stored, _TOLERANCE, allowed + 1e-9)


@lru_cache(maxsize=2)  # all models of a run share their normalizer
def _made_up(
    normalizer: Normalizer, with_blanks: bool
) -> tuple[dict[str, list[str]], pd.DataFrame]:
    """Raw cells, and the same as parsed."""
    random = np.random.default_rng(0)
    blank = [""] if with_blanks else []
    rows = {one.name: blank + _cells(normalizer, one, random) for one in normalizer.columns}
    return rows, CellParser(normalizer.columns).transform(pd.DataFrame(rows, dtype="str"))


def _answers(model: Model, values: pd.DataFrame) -> np.ndarray:
    predicted = model.predictions(values)
    return predicted.values if predicted.scores is None else predicted.scores


def _cells(normalizer: Normalizer, column: Column, random: np.random.Generator) -> list[str]:
    if column.role == "text":
        return [str(text) for text in random.choice(_TEXTS, _ROWS)]
    if column.role == "category":
        levels = normalizer.levels_[column.name]
        return [str(levels[position]) for position in random.integers(len(levels), size=_ROWS)]
    if column.role == "date":
        moments = np.datetime64("2024-01-01T00:00") + random.integers(500_000, size=_ROWS)
        return [str(moment)[-5:] if column.clock else str(moment) for moment in moments]
    low, high = normalizer.ranges_.get(column.name, (0, 1))
    numbers = low + random.random(_ROWS) * (high - low)
    return [f"{number:.5e}".replace(".", column.decimal or ".") for number in numbers]
