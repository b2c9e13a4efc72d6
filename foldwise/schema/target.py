"""The column to predict: its task, its values, and its labels as the user wrote them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import InputError, counted, quoted
from foldwise.io.limits import check_limit
from foldwise.job import Task
from foldwise.notes import Note, info
from foldwise.predictor.columns import level_key, tidy
from foldwise.predictor.schema import Schema
from foldwise.schema.identifiers import whole_numbers
from foldwise.schema.typed import TypedTable

MOST_NUMBERED_CLASSES = 10
# Of two classes, the second is the one whose precision and recall are given.
_NEGATIVE = re.compile(r"(?:no|not|non|none|normal|neg|negative)\b|[阴无未不非否]|正常")
_YES_AND_NO = ({"yes", "y", "true", "t", "1", "是"}, {"no", "n", "false", "f", "0", "否"})
_TRUE_FALSE_OR_NEITHER = {"t", "f", "n"}


@dataclass(frozen=True)
class Target:
    y: np.ndarray  # numbers, or positions in `labels`; NaN where blank
    labels: tuple[Any, ...]
    notes: list[Note]


def read_target(typed: TypedTable, name: str, task: Task | None, known: Schema | None) -> Target:
    """The target's values. Text, or a few whole numbers, means classes unless `task` is given."""
    raw = typed.table.cells[name]
    cells = typed.values[name]
    # A text file can't say that 1 is a name, but an earlier table of the job may have.
    was_text = bool(known and known.labels and isinstance(known.labels[0], str))
    is_text = _holds_text(raw) if typed.table.has_types else was_text
    if typed.columns[name].role != "number":
        keys = cells.astype("str")
        return _classes(raw, keys.mask(keys == ""), is_text, [])
    values = cells.to_numpy()
    present = values[~np.isnan(values)]
    if typed.unread[name].sum() > len(present):
        (stray,) = [note for note in typed.notes if note.column == name]
        raise InputError(f'Regression needs numbers, and most of "{name}" is not: {stray}')
    if task is None and isinstance(raw.dtype, pd.CategoricalDtype):
        task = "classification"
    distinct = len(pd.unique(present))
    few = distinct <= 2 or (distinct <= MOST_NUMBERED_CLASSES and whole_numbers(values))
    if task == "regression" or (task is None and not (few and distinct < max(len(present), 2))):
        return Target(values, (), [])
    notes = []
    if task is None and distinct > 2:
        text = (
            f'Took the {distinct} whole numbers in "{name}" as classes; '
            "if they are amounts, add --task regression."
        )
        notes.append(info("numbers_as_classes", text, name))
    return _classes(raw, cells, is_text, notes)


def is_negation(label: object) -> bool:
    """Whether the label says that something is absent, as "no" and "阴性" do."""
    return _NEGATIVE.match(str(label).lower()) is not None


def label_positions(labels: Sequence[Any], among: Sequence[Any]) -> np.ndarray:
    """Where each label stands `among` others, however it is spelt; -1 if nowhere."""
    positions = {level_key(tidy(str(label))): position for position, label in enumerate(among)}
    return np.array([positions.get(level_key(tidy(str(label))), -1) for label in labels], dtype=int)


def categories_of(raw: pd.Series, labels: tuple[Any, ...]) -> tuple[Any, ...]:
    """The categories of a pandas Categorical, if predictions can be given back as one."""
    if not labels or not isinstance(raw.dtype, pd.CategoricalDtype):
        return ()
    categories = tuple(raw.cat.categories.tolist())
    is_plain = all(isinstance(category, str | int | float) for category in categories)
    return categories if is_plain and set(labels) <= set(categories) else ()


def _holds_text(raw: pd.Series) -> bool:
    is_categorical = isinstance(raw.dtype, pd.CategoricalDtype)
    cells = raw.cat.categories if is_categorical else raw
    return bool(pd.api.types.infer_dtype(cells) == "string")


def _classes(raw: pd.Series, keys: pd.Series, is_text: bool, notes: list[Note]) -> Target:
    codes, distinct = pd.factorize(keys, sort=True)
    if list(map(is_negation, distinct)) == [False, True]:
        codes = np.where(codes < 0, codes, 1 - codes)
    check_limit("classes", len(distinct), f'The target "{raw.name}"')
    written = pd.DataFrame({"code": codes, "text": raw.astype("str").str.strip().to_numpy()})
    counts = (
        written[codes >= 0].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    spellings = counts.reset_index().groupby("code")["text"].agg(list)
    if merged := [texts for texts in spellings if len(texts) > 1]:
        more = f", and {counted(len(merged) - 1, 'more label')} likewise" if merged[1:] else ""
        text = f'Took {quoted(merged[0])} in "{raw.name}" as one label{more}.'
        notes = [*notes, info("labels_merged", text, raw.name)]
    commonest = [texts[0] for texts in spellings]
    _refuse_two_spellings(commonest, str(raw.name))
    labels = tuple(commonest) if is_text else _typed(commonest, raw)
    return Target(np.where(codes < 0, np.nan, codes), labels, notes)


def _refuse_two_spellings(labels: list[str], name: str) -> None:
    """Y beside Yes and No would pass for a third class, and ruin every score."""
    answers = [[one for one in labels if one.lower() in spellings] for spellings in _YES_AND_NO]
    is_three_way = {one.lower() for one in labels} == _TRUE_FALSE_OR_NEITHER
    if len(labels) > 2 and sum(map(len, answers)) == len(labels) and not is_three_way:
        repeated = next(group for group in answers if len(group) > 1)
        raise InputError(
            f'The target "{name}" writes one answer in several ways: '
            f"{quoted(repeated)}. Replace them with one; or if they differ, rename them."
        )


def _typed(labels: list[str], raw: pd.Series) -> tuple[Any, ...]:
    """Numbers and booleans, where they would be written the same way again."""
    if isinstance(raw.dtype, pd.CategoricalDtype):
        raw = raw.cat.categories.to_series()
    if pd.api.types.is_float_dtype(raw) or raw.dtype == object:
        # A blank turns a DataFrame's whole numbers into floats.
        labels = [re.sub(r"^(-?[0-9]+)\.0$", r"\1", label) for label in labels]
    if set(labels) <= {"True", "False"}:
        return tuple(label == "True" for label in labels)
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", label) for label in labels):
        return tuple(map(int, labels))
    return tuple(map(float, labels)) if pd.api.types.is_float_dtype(raw) else tuple(labels)
