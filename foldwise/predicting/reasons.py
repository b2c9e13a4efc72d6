"""Says which of the user's columns moved each prediction most, for any model.

A column's effect is how far the prediction moves when its cell is replaced by typical ones. For a
linear model, that is the coefficient times the cell's distance from the mean.
"""

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column
from foldwise.predictor.model import Model
from foldwise.predictor.predictions import Predictions
from foldwise.result import format_score
from foldwise.schema.target import label_positions

_EXACT_CELLS = 5000  # a smaller batch has every column tried
_TRIED_COLUMNS = 6  # for each row of a larger one
_SAMPLE_ROWS = 100
_PROBED_CELLS = 2_000_000  # at once
_LONGEST_VALUE = 40


def reasons_for(
    model: Model, values: pd.DataFrame, cells: pd.DataFrame, count: int, positive: str | None = None
) -> pd.DataFrame:
    """The columns reason_1 and so on. `values` are the parsed `cells`.

    Of two classes, all rows' reasons speak of the `positive` one. Of more, of the predicted one.
    """
    names = [f"reason_{number}" for number in range(1, count + 1)]
    texts = np.full((len(values), count), "", dtype=object)
    if len(values):
        predicted = model.predictions(values)
        effects = effects_of(model, values, predicted, max(_TRIED_COLUMNS, count + 1))
        strongest = _strongest_first(effects, bool(model.labels))[:, :count]
        classes = predicted.values
        if len(model.labels) == 2:
            (position,) = label_positions([positive or model.labels[1]], model.labels)
            effects[classes != position] *= -1
            classes = np.full(len(values), position)
        is_blank = values.isna().to_numpy()
        for rank, columns in enumerate(strongest.T):
            for column in np.unique(columns):
                rows = np.flatnonzero((columns == column) & (effects[:, column] != 0))
                name = values.columns[column]
                moves = _in_words(model, effects[rows, column], classes[rows])
                # A cell that couldn't be read was a blank to the model.
                shown = map(_shown, cells[name].iloc[rows].mask(is_blank[rows, column]).tolist())
                texts[rows, rank] = [
                    f"{name} = {a} ({b})" for a, b in zip(shown, moves, strict=True)
                ]
    return pd.DataFrame(texts, columns=names, dtype="str")


def _strongest_first(effects: np.ndarray, classes: bool) -> np.ndarray:
    """Each row's columns in order. The first reason for a class must not speak against it."""
    sizes = np.abs(effects)
    if classes:
        rows = np.flatnonzero(effects.max(axis=1) > 0)
        sizes[rows, effects[rows].argmax(axis=1)] = np.inf
    return np.argsort(-sizes, axis=1, kind="stable")


def effects_of(
    model: Model, values: pd.DataFrame, predicted: Predictions, tried: int
) -> np.ndarray:
    """By row and column: in the target's units, or in log odds of the predicted class.

    In a large batch, only each row's likeliest columns are `tried`. The others get zero.
    """
    probe = _Probe(model, values, predicted)
    if values.size <= _EXACT_CELLS or values.shape[1] <= tried + 1:
        return probe.effects(np.ones(values.shape, dtype=bool))
    in_sample = np.zeros(values.shape, dtype=bool)
    sample = np.unique(np.linspace(0, len(values) - 1, _SAMPLE_ROWS, dtype=int))
    in_sample[sample] = True
    found = np.abs(probe.effects(in_sample)[sample])
    likely = np.column_stack(
        [
            probe.likely_size(column, sample, found[:, place])
            for place, column in enumerate(probe.columns)
        ]
    )
    chosen = np.zeros(values.shape, dtype=bool)
    np.put_along_axis(chosen, np.argsort(-likely, axis=1, kind="stable")[:, :tried], True, axis=1)
    return probe.effects(chosen)


class _Probe:
    """Predicts rows again with one cell replaced."""

    def __init__(self, model: Model, values: pd.DataFrame, predicted: Predictions) -> None:
        self.model = model
        self.values = values
        self.predicted = predicted
        self.columns = model.schema.inputs

    def effects(self, wanted: np.ndarray) -> np.ndarray:
        effects = np.zeros(wanted.shape)
        step = max(_PROBED_CELLS // (wanted.shape[1] * int(wanted.sum(axis=1).max())), 1)
        for start in range(0, len(wanted), step):
            rows, places = np.nonzero(wanted[start : start + step])
            if len(rows):
                effects[start + rows, places] = self._effects(start + rows, places)
        return effects

    def _effects(self, rows: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Each of these cells is replaced twice."""
        rows = np.tile(rows, 2)
        is_second = np.arange(len(rows)) >= len(places)
        places = np.tile(places, 2)
        weights = np.full(len(rows), 0.5)
        changed = {}
        for place, column in enumerate(self.columns):
            cells = self.values[column.name].array.take(rows).copy()
            own = places == place
            if column.role == "text":
                cells = cells.set_categories(cells.categories.union([""])).copy()
                cells[own] = ""
            elif column.role == "category":
                levels, weights[own] = self._other_levels(column.name, cells[own], is_second[own])
                cells = cells.set_categories(cells.categories.union(pd.unique(levels))).copy()
                cells[own] = levels
            else:
                middle, spread = self._typical(column)
                cells[own] = middle + np.where(is_second[own], spread, -spread)
            changed[column.name] = cells
        before = self.predicted[rows]
        after = self.model.predictions(pd.DataFrame(changed))
        moves = weights * (self._level(before, before.values) - self._level(after, before.values))
        return np.asarray(moves.reshape(2, -1).sum(axis=0))

    def _level(self, predicted: Predictions, classes: np.ndarray) -> np.ndarray:
        if predicted.scores is None:
            return predicted.values
        scores = predicted.scores[np.arange(len(classes)), classes]
        if not self.model.has_probabilities:
            return np.asarray(scores)
        return np.asarray(np.log(scores + 1e-12) - np.log(np.maximum(1 - scores, 0) + 1e-12))

    def _typical(self, column: Column) -> tuple[float, float]:
        """The mean and the standard deviation. Format 1 stored only the median and the range."""
        normalizer = self.model.normalizer
        if hasattr(normalizer, "typical_"):
            return normalizer.typical_.get(column.name, (0.0, 0.0))
        low, high = self.model.ranges.get(column.name, (0, 0))
        part = "days" if column.role == "date" and not column.clock else ""
        return normalizer.medians_[column.name, part], (high - low) / 6

    def _other_levels(
        self, name: str, cells: pd.Categorical, is_second: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The two commonest levels other than the cell's own, which share the others' weight."""
        levels = self.model.levels[name]
        even = np.full(len(levels), 1 / len(levels))
        shares = getattr(self.model.normalizer, "shares_", {}).get(name, even)
        own = levels.get_indexer(cells.categories)[cells.codes]
        top = np.resize(np.argsort(-shares, kind="stable"), 3)
        first = np.where(own == top[0], top[1], top[0])
        second = np.where((own == top[0]) | (own == top[1]), top[2], top[1])
        second = np.where(second == own, first, second)
        other = np.where(is_second, second, first)
        rest = 1 - np.where(own < 0, 0, shares[own])
        return levels.to_numpy(object)[other], rest * shares[other] / (
            shares[first] + shares[second]
        )

    def likely_size(self, column: Column, sample: np.ndarray, found: np.ndarray) -> np.ndarray:
        """A guess at each row's effect, from the effects `found` for the sample."""
        cells = self.values[column.name]
        if column.role == "text":
            return np.full(len(cells), found.mean())
        if column.role == "category":
            codes = cells.cat.codes.to_numpy()
            by_level = pd.Series(found).groupby(codes[sample]).mean()
            return np.asarray(by_level.reindex(codes, fill_value=found.max()))
        middle, spread = self._typical(column)
        distances = np.nan_to_num(np.abs(cells.to_numpy() - middle), nan=spread)
        return np.asarray(distances * found.sum() / (distances[sample].sum() or 1))


def _in_words(model: Model, effects: np.ndarray, classes: np.ndarray) -> list[str]:
    verbs = np.where(effects > 0, "raises", "lowers").tolist()
    if model.labels:
        return [f"{verb} {model.labels[one]}" for verb, one in zip(verbs, classes, strict=True)]
    sizes = map(format_score, np.abs(effects).tolist())
    return [f"{verb} it by {size}" for verb, size in zip(verbs, sizes, strict=True)]


def _shown(cell: object) -> str:
    text = "" if pd.api.types.is_scalar(cell) and pd.isna(cell) else str(cell).strip()
    return f"{text[: _LONGEST_VALUE - 1]}…" if len(text) > _LONGEST_VALUE else text or "blank"
