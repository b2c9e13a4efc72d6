"""The column to predict: its task, its values, and its labels as the user wrote them."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted
from foldwise.estimators.columns import Column
from foldwise.io.limits import check_limit
from foldwise.job import Task
from foldwise.schema.conventions import Conventions
from foldwise.schema.identifiers import whole_numbers
from foldwise.schema.inference import Cells, infer

MOST_NUMBERED_CLASSES = 10
# Of two classes, the second is the one whose precision and recall are given.
_NEGATIVE = re.compile(r"(?:no|not|non|none|normal|neg|negative)\b|[阴无未不非否]|正常")


@dataclass(frozen=True)
class Target:
    column: Column
    y: np.ndarray  # NaN where blank
    labels: tuple[Any, ...]
    notes: list[str]


def read_target(blank: Column, cells: Cells, conventions: Conventions, task: Task | None) -> Target:
    name = blank.name
    column = infer(replace(blank, role="number" * (task == "regression")), cells, conventions)
    if column.role != "number":
        if column.role == "date" and task is None:
            raise InputError(f'The target "{name}" holds dates. Predict a number of days instead.')
        column = replace(column, role="category")
    values = cells.parse(column)
    notes = cells.stray_note(column, values)
    if not isinstance(values, np.ndarray):
        keys = pd.Series(values).astype("str")
        return _classes(column, cells, keys.mask(keys == ""), notes)
    present = values[~np.isnan(values)]
    if cells.unread(values).sum() > len(present):
        raise InputError(f'Regression needs numbers, and most of "{name}" is not: {notes[0]}')
    distinct = len(pd.unique(present))
    few = distinct <= 2 or (distinct <= MOST_NUMBERED_CLASSES and whole_numbers(values))
    if task == "regression" or (task is None and not (few and distinct < max(len(present), 2))):
        return Target(column, values, (), notes)
    if task is None and distinct > 2:
        notes.append(
            f'Took the {distinct} whole numbers in "{name}" as classes; '
            "if they are amounts, add --task regression."
        )
    return _classes(column, cells, pd.Series(values), notes)


def _classes(column: Column, cells: Cells, keys: pd.Series, notes: list[str]) -> Target:
    codes, distinct = pd.factorize(keys, sort=True)
    if [bool(_NEGATIVE.match(str(key))) for key in distinct] == [False, True]:
        codes = np.where(codes < 0, codes, 1 - codes)
    check_limit("classes", len(distinct), f'The target "{column.name}"')
    written = pd.DataFrame({"code": codes, "text": cells.raw.astype("str").str.strip().to_numpy()})
    counts = (
        written[codes >= 0].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    spellings = counts.reset_index().groupby("code")["text"].agg(list)
    if merged := [texts for texts in spellings if len(texts) > 1]:
        more = f", and {counted(len(merged) - 1, 'more label')} likewise" if merged[1:] else ""
        notes.append(f'Took {quoted(merged[0])} in "{column.name}" as one label{more}.')
    labels = _typed([texts[0] for texts in spellings], cells.raw)
    return Target(column, np.where(codes < 0, np.nan, codes), labels, notes)


def _typed(labels: list[str], raw: pd.Series) -> tuple[Any, ...]:
    """Numbers and booleans, where they would be written the same way again."""
    if pd.api.types.is_float_dtype(raw) or raw.dtype == object:
        # A blank turns a DataFrame's whole numbers into floats.
        labels = [re.sub(r"^(-?[0-9]+)\.0$", r"\1", label) for label in labels]
    if set(labels) <= {"True", "False"}:
        return tuple(label == "True" for label in labels)
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return tuple(map(int, labels))
    return tuple(map(float, labels)) if pd.api.types.is_float_dtype(raw) else tuple(labels)
