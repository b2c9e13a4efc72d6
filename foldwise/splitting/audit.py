"""Looks for columns that give the target away. It sees training rows only."""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from foldwise.errors import InputError, quoted
from foldwise.notes import Note, only, warning
from foldwise.schema.dataset import Dataset
from foldwise.splitting import formulas
from foldwise.splitting.split import Split
from foldwise.splitting.strength import (
    FEWEST_ROWS,
    NEAR_COPY,
    Strength,
    are_filled,
    rank_correlation,
    skill,
    strength_of,
)

_ROWS = 20_000
_NEARLY = 0.98  # the share of the baseline's error that an almost perfect rule removes
_NEARLY_FOR_CLASSES = 0.95
_MOST_RULE_COLUMNS = 25
_MOST_TRIPLE_COLUMNS = 10
_RULE_LEVELS = 30
_RULE_ROWS = 3000
_MOST_NAMED = 5
_ADVICE = "Check that it is known when you predict."
_MOSTLY = 0.9  # of the rows, for a formula that some of them break


def audit(split: Split) -> Split:
    """The split of the data without its leaks. Columns that `--use` names stay."""
    training = split.distinct_train[:_ROWS]
    y = split.data.y[training]
    data = _without_leaks(split.data, split.data.values.iloc[training], y)
    values = data.values.iloc[training]
    numbers = values[[column.name for column in data.columns if column.role == "number"]]
    found = None if data.labels else formulas.formula(numbers, y)
    if found and not formulas.copies(numbers[found[0]], y):
        return replace(split, data=_calculated(data, *found, data.choices.use))
    strengths = [
        strength_of(column.name, values[column.name], column.role, y, bool(data.labels))
        for column in data.columns
    ]
    notes = _strong_columns(data, values, strengths, y) or _strong_rule(data, values, y)
    if not (data.labels or notes):
        notes = _rough_formula(data, numbers, y)
    strongest = max(strengths, key=lambda one: one.skill)
    return replace(split, data=data.noting(*notes), strongest=strongest)


def _without_leaks(data: Dataset, values: pd.DataFrame, y: np.ndarray) -> Dataset:
    numbers = values[[column.name for column in data.columns if column.role == "number"]]
    target = pd.factorize(y)[0]
    leaks = [name for name, cells in values.items() if _one_to_one(cells, target)]
    if len(data.labels) == 2:
        leaks += [name for name, cells in values.items() if _is_blank_for_one_class(cells, y)]
    if not data.labels:
        leaks += formulas.copies(numbers, y)
        # Anything that only grows is in the order of time.
        untimed = numbers.drop(columns=data.choices.time or [], errors="ignore")
        leaks += [name for name, cells in untimed.items() if _is_in_order(cells.to_numpy(), y)]
    leaks = [name for name in dict.fromkeys(leaks) if name not in data.choices.use]
    if leaks and len(values.columns) > 1:
        leaks = leaks if len(leaks) < len(values.columns) else leaks[1:]
        text = (
            f'Set aside {quoted(leaks)} for being a copy of the target "{data.target.name}"; '
            "--use brings a column back."
        )
        data = data.without(leaks, "leak").noting(warning("leak", text, only(leaks)))
    return data


def _calculated(data: Dataset, names: list[str], kind: str, used: Collection[str]) -> Dataset:
    fact = f'The target "{data.target.name}" is a {kind} of {quoted(names)}'
    if len(names) < len(data.columns) and not set(names) <= set(used):
        ignore, use = (" ".join(f'--{way} "{name}"' for name in names) for way in ("ignore", "use"))
        raise InputError(
            f"{fact}, so any model would only repeat that calculation. If they aren't known when "
            f"you predict, add {ignore}. If they are, add {use}."
        )
    text = f"{fact}, so the scores show only that a model can find that formula."
    return data.noting(warning("calculated_target", text, data.target.name))


def _purity(codes: np.ndarray, target: np.ndarray) -> float:
    """The share of rows whose target is the commonest one of their level."""
    pairs = pd.DataFrame({"level": codes, "target": target}).value_counts()
    return float(pairs.groupby(level="level").max().sum() / len(codes))


def _one_to_one(cells: pd.Series, target: np.ndarray) -> bool:
    """Whether repeated levels match the target's, apart from blanks and the odd slip."""
    codes = pd.factorize(cells, use_na_sentinel=False)[0]
    filled = are_filled(cells)
    if filled.mean() >= 0.5 and len(np.unique(codes[filled])) > 1:
        codes = codes[filled]
        target = target[filled]
    sizes = np.bincount(codes)
    if len(np.unique(codes)) != len(np.unique(target)) or np.mean(sizes[codes] > 1) < 0.8:
        return False
    floor = 1 - 0.01 * (1 - np.bincount(target).max() / len(target))
    return bool(min(_purity(codes, target), _purity(target, codes)) >= floor)


def _is_blank_for_one_class(cells: pd.Series, y: np.ndarray) -> bool:
    """As a reason for leaving is, which only those who left have."""
    filled = are_filled(cells)
    is_telling = len(y) >= FEWEST_ROWS and 0 < filled.sum() < len(y)
    return bool(is_telling and _one_to_one(pd.Series(filled), y))


def _is_in_order(cells: np.ndarray, y: np.ndarray) -> bool:
    """Whether the cells never step back as the target rises, like its logarithm or its rank."""
    correlation = rank_correlation(cells, y)
    if abs(correlation) < NEAR_COPY:
        return False
    filled = np.isfinite(cells)
    rising = np.sign(correlation) * cells[filled]
    steps = np.diff(rising[np.lexsort((rising, y[filled]))])
    return bool((steps < 0).sum() <= 0.01 * np.count_nonzero(steps))


def _is_cut_cleanly(cells: np.ndarray, y: np.ndarray) -> bool:
    """Whether a number's order almost separates the classes, wherever the cuts fall."""
    ordered = y[np.argsort(cells, kind="stable")]
    shares = np.bincount(y) / len(y)
    changes = np.sum(ordered[1:] != ordered[:-1]) - (np.count_nonzero(shares) - 1)
    by_chance = len(y) * (1 - shares @ shares)
    return bool(len(y) >= FEWEST_ROWS and changes <= (1 - _NEARLY_FOR_CLASSES) * by_chance)


def _strong_columns(
    data: Dataset, values: pd.DataFrame, strengths: list[Strength], y: np.ndarray
) -> list[Note]:
    def is_strong(one: Strength) -> bool:
        if not data.labels:
            return one.skill >= _NEARLY
        cells = values[one.column]
        is_cut = cells.dtype == "float64" and _is_cut_cleanly(cells.to_numpy(), y)
        return is_cut or one.skill >= _NEARLY_FOR_CLASSES

    notes = []
    for one in list(filter(is_strong, strengths))[:_MOST_NAMED]:
        how = f", by {one.by}" if one.by else ""
        text = f'"{one.column}" alone predicts the target almost perfectly{how}; it is kept.'
        notes.append(warning("strong_column", f"{text} {_ADVICE}", one.column))
    return notes


def _strong_rule(data: Dataset, values: pd.DataFrame, y: np.ndarray) -> list[Note]:
    """Two or three columns with few levels, whose combinations give the target."""
    y = y[:_RULE_ROWS]
    levels = {
        name: pd.factorize(cells.head(_RULE_ROWS), use_na_sentinel=False)[0]
        for name, cells in values.items()
    }
    few = [name for name in levels if levels[name].max() < min(_RULE_LEVELS, len(y) / 3)]
    few.sort(key=lambda name: levels[name].max())
    for size, most in ((2, _MOST_RULE_COLUMNS), (3, _MOST_TRIPLE_COLUMNS)):
        for names in combinations(few[:most], size):
            codes = np.ravel_multi_index([levels[name] for name in names], (_RULE_LEVELS,) * size)
            if skill(np.asarray(codes), y, bool(data.labels)) >= _NEARLY:
                text = f"A rule over {quoted(names)} predicts the target almost perfectly."
                return [warning("strong_rule", f"{text} {_ADVICE}")]
    return []


def _rough_formula(data: Dataset, numbers: pd.DataFrame, y: np.ndarray) -> list[Note]:
    """A calculated target in which some rows were changed since."""
    found = formulas.formula(numbers, y, _MOSTLY)
    if found is None:
        return []
    names, kind = found
    text = f'On nine rows in ten or more, "{data.target.name}" is a {kind} of {quoted(names)}.'
    return [warning("near_formula", f"{text} Check that they are known when you predict.")]
