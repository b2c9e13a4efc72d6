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

_ROWS = 20_000
_NEARLY = 0.98  # the share of the baseline's error that an almost perfect rule removes
_NEARLY_FOR_CLASSES = 0.95
_MOST_RULE_COLUMNS = 25


def audit(split: Split) -> Split:
    """The split of the data without its leaks. Columns that `--use` names stay."""
    data = split.data
    return replace(split, data=_audited(data, split.distinct_train, data.choices.use))


def _audited(data: Dataset, training: np.ndarray, used: Collection[str]) -> Dataset:
    values = data.values.iloc[training[:_ROWS]]
    y = data.y[training[:_ROWS]]
    numbers = values[[column.name for column in data.columns if column.role == "number"]]
    levels = {name: pd.factorize(cells, use_na_sentinel=False)[0] for name, cells in values.items()}
    target = pd.factorize(y)[0]
    leaks = [name for name in values if _one_to_one(values[name], levels[name], target)]
    if not data.labels:
        leaks += [name for name in formulas.copies(numbers, y) if name not in leaks]
    leaks = [name for name in leaks if name not in used]
    if leaks and len(values.columns) > 1:
        leaks = leaks if len(leaks) < len(values.columns) else leaks[1:]
        text = (
            f'Set aside {quoted(leaks)} for being a copy of the target "{data.target.name}"; '
            "--use brings a column back."
        )
        data = data.without(leaks, "leak").noting(warning("leak", text, only(leaks)))
    numbers = numbers[[name for name in numbers if name in data.values]]
    found = None if data.labels else formulas.formula(numbers, y)
    if found and not formulas.copies(numbers[found[0]], y):
        return _calculated(data, *found, used)
    levels = {name: levels[name] for name in data.values}
    return data.noting(*_strong_columns(data, values, levels, y))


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


def _one_to_one(cells: pd.Series, codes: np.ndarray, target: np.ndarray) -> bool:
    """Whether repeated levels match the target's, apart from blanks and the odd slip."""
    filled = (cells.notna() & (cells != "")).to_numpy()
    if filled.mean() >= 0.5 and len(np.unique(codes[filled])) > 1:
        codes = codes[filled]
        target = target[filled]
    sizes = np.bincount(codes)
    if len(np.unique(codes)) != len(np.unique(target)) or np.mean(sizes[codes] > 1) < 0.8:
        return False
    floor = 1 - 0.01 * (1 - np.bincount(target).max() / len(target))
    return bool(min(_purity(codes, target), _purity(target, codes)) >= floor)


def _skill(codes: np.ndarray, y: np.ndarray, classes: bool) -> float:
    """How much of the baseline's error a lookup table removes, each row judged by the others."""
    frame = pd.DataFrame({"level": codes, "y": y})
    others = frame.groupby("level")["y"].transform("size").to_numpy() - 1
    if classes:
        agreeing = frame.groupby(["level", "y"])["y"].transform("size").to_numpy() - 1
        baseline = 1 - np.bincount(y).max() / len(y)
        return float(1 - np.mean(agreeing * 2 <= others) / max(baseline, 1e-12))
    sums = frame.groupby("level")["y"].transform("sum").to_numpy() - y
    guess = np.where(others > 0, sums / np.maximum(others, 1), y.mean())
    return float(1 - np.mean((guess - y) ** 2) / max(y.var(), 1e-300))


def _ordered_skill(cells: np.ndarray, y: np.ndarray, classes: bool) -> float:
    """The same for a number: each row is guessed from its neighbour in that column's order."""
    ordered = y[np.argsort(cells, kind="stable")]
    if classes:
        shares = np.bincount(y) / len(y)
        changes = np.sum(ordered[1:] != ordered[:-1]) - (np.count_nonzero(shares) - 1)
        return float(1 - changes / len(y) / max(1 - shares @ shares, 1e-12))
    return float(1 - np.mean(np.diff(ordered) ** 2) / 2 / max(y.var(), 1e-300))


def _strong_columns(
    data: Dataset, values: pd.DataFrame, levels: dict[str, np.ndarray], y: np.ndarray
) -> list[Note]:
    classes = bool(data.labels)
    advice = "Check that it is known when you predict."
    floor = _NEARLY_FOR_CLASSES if classes else _NEARLY
    few = [name for name, codes in levels.items() if codes.max() < len(y) / 3]
    strong = [
        name
        for name in levels
        if (name in few and _skill(levels[name], y, classes) >= floor)
        or (
            values[name].dtype == "float64"
            and len(y) >= 20
            and _ordered_skill(values[name].to_numpy(), y, classes) >= floor
        )
    ]
    if strong:
        fact = "alone predicts the target almost perfectly; it is kept"
        return [warning("strong_column", f'"{name}" {fact}. {advice}', name) for name in strong[:5]]
    small = sorted((name for name in few if levels[name].max() < 30), key=lambda n: levels[n].max())
    for size, most in ((2, _MOST_RULE_COLUMNS), (3, 10)):
        for names in combinations(small[:most], size):
            codes = np.ravel_multi_index([levels[name][:3000] for name in names], (30,) * size)
            if _skill(np.asarray(codes), y[:3000], classes) >= _NEARLY:
                text = f"A rule over {quoted(names)} predicts the target almost perfectly. {advice}"
                return [warning("strong_rule", text)]
    return []
