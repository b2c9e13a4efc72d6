"""Numbers, dates and categories as one dense matrix, with statistics from training rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import KFold
from sklearn.preprocessing import MinMaxScaler, StandardScaler, TargetEncoder

from .columns import Column

MOST_LEVELS = 30  # a category with more is target-encoded
MOST_ENCODED_CLASSES = 8
DATE_PARTS = ("days", "year sine", "year cosine", "day of month", "weekday", "weekend", "hour")


def date_parts(days: np.ndarray) -> list[np.ndarray]:
    whole = np.floor(days)
    calendar = np.nan_to_num(whole).astype("int64").astype("datetime64[D]")
    day_of_month = (calendar - calendar.astype("datetime64[M]")).astype(float) + 1
    angle = 2 * np.pi * whole / 365.2425
    weekday = (whole + 3) % 7
    parts = [days, np.sin(angle), np.cos(angle), day_of_month, weekday, weekday >= 5, days % 1 * 24]
    return [np.where(np.isnan(days), np.nan, part) for part in parts]


def level_codes(cells: pd.Series, levels: pd.Index) -> np.ndarray:
    """Each row's position among `levels`; -1 for a level that training didn't see."""
    found = cells.array
    if len(found.categories) > MOST_LEVELS:
        return np.asarray(levels.get_indexer(found.categories)[found.codes])
    # For a few, pandas takes longer to begin than to look them up.
    places = [levels.get_loc(one) if one in levels else -1 for one in found.categories.tolist()]
    return np.asarray(np.array(places, dtype=int)[found.codes])


class Normalizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scaled numbers first (`n_scaled_` of them), then 0/1 flags for blanks and levels.

    `features_` names each output as (column, part). As with scikit-learn's `TargetEncoder`,
    `fit_transform` encodes each row without its own target.
    """

    def __init__(
        self,
        columns: tuple[Column, ...],
        scaling: str = "standard",
        classify: bool = False,
        dtype: str = "float64",
    ) -> None:
        self.columns = columns
        self.scaling = scaling
        self.classify = classify
        self.dtype = dtype

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        numbers = self._numbers(X)
        present = {key: values[~np.isnan(values)] for key, values in numbers.items()}
        self.medians_ = {
            key: float(np.median(values)) if len(values) else 0.0
            for key, values in present.items()
            if key[1] in ("", "days") or (len(values) and np.ptp(values) > 0)
        }
        self.ranges_ = {
            name: (float(values.min()), float(values.max()))
            for (name, part), values in present.items()
            if part == "" and len(values)
        }
        self.flagged_ = [
            key for key in self.medians_ if key[1] in ("", "days") and len(present[key]) < len(X)
        ]
        self.levels_ = {
            column.name: X[column.name].cat.remove_unused_categories().cat.categories
            for column in self.columns
            if column.role == "category"
        }
        # What a typical row holds, for saying why a row is predicted as it is.
        self.typical_ = {
            name: (float(values.mean()), float(values.std()))
            for (name, part), values in present.items()
            if part in ("", "days") and len(values)
        }
        self.shares_ = {
            name: np.bincount(level_codes(X[name], levels), minlength=len(levels)) / len(X)
            for name, levels in self.levels_.items()
        }
        self.encoded_ = [name for name, found in self.levels_.items() if len(found) > MOST_LEVELS]
        encoded = self._fit_encoder(X, y)
        scaled = self._filled(numbers, encoded)
        self.n_scaled_ = scaled.shape[1]
        scaler = {"standard": StandardScaler, "minmax": MinMaxScaler}.get(self.scaling)
        self.scaler_ = scaler(copy=False).fit(scaled) if scaler and self.n_scaled_ else None
        each = encoded.shape[1] // max(len(self.encoded_), 1)
        self.features_ = [
            *self.medians_,
            *((name, "target mean") for name in self.encoded_ for _ in range(each)),
            *((name, "is blank") for name, _ in self.flagged_),
            *(
                (name, f"= {level}" if level else "is blank")
                for name, levels in self._one_hot()
                for level in levels
            ),
        ]
        return self._matrix(X, numbers, scaled)

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        numbers = self._numbers(X)
        encoded = (
            self.encoder_.transform(self._codes(X)) if self.encoded_ else np.empty((len(X), 0))
        )
        return self._matrix(X, numbers, self._filled(numbers, encoded))

    def _numbers(self, X: pd.DataFrame) -> dict[tuple[str, str], np.ndarray]:
        numbers: dict[tuple[str, str], np.ndarray] = {}
        for column in self.columns:
            if column.role == "date" and not column.clock:
                parts = zip(DATE_PARTS, date_parts(X[column.name].to_numpy()), strict=True)
                numbers |= {(column.name, part): values for part, values in parts}
            elif column.role in ("number", "date"):
                numbers[column.name, ""] = X[column.name].to_numpy()
        return numbers

    def _codes(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack([level_codes(X[name], self.levels_[name]) for name in self.encoded_])

    def _one_hot(self) -> list[tuple[str, pd.Index]]:
        return [item for item in self.levels_.items() if item[0] not in self.encoded_]

    def _fit_encoder(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        if not self.encoded_:
            return np.empty((len(X), 0))
        kind = "continuous"
        if self.classify:
            # Rarer classes share one output, which bounds the width.
            classes, counts = np.unique(y, return_counts=True)
            common = classes[np.argsort(-counts, kind="stable")[: MOST_ENCODED_CLASSES - 1]]
            y = np.where(np.isin(y, common), y, -1)
            kind = "multiclass" if len(classes) > 2 else "continuous"
        # Fixed smoothing: "auto" trusts a level seen once completely.
        self.encoder_ = TargetEncoder(target_type=kind, smooth=5.0, cv=KFold(5))
        return np.asarray(self.encoder_.fit_transform(self._codes(X), y))

    def _filled(self, numbers: dict[tuple[str, str], np.ndarray], encoded: np.ndarray) -> Any:
        block = np.empty((len(encoded), len(self.medians_) + encoded.shape[1]), order="F")
        for position, (key, median) in enumerate(self.medians_.items()):
            block[:, position] = np.where(np.isnan(numbers[key]), median, numbers[key])
        block[:, len(self.medians_) :] = encoded
        # The scaler squares these.
        return np.clip(block, -1e100, 1e100, out=block)

    def _scaled(self, block: np.ndarray) -> np.ndarray:
        """As the scaler would, without the checks that take most of a single row's time."""
        scaler: Any = self.scaler_
        if isinstance(scaler, MinMaxScaler):
            block *= scaler.scale_
            block += scaler.min_
        else:
            block -= scaler.mean_
            block /= scaler.scale_
        return block

    def _matrix(
        self, X: pd.DataFrame, numbers: dict[tuple[str, str], np.ndarray], scaled: np.ndarray
    ) -> np.ndarray:
        matrix = np.zeros((len(X), len(self.features_)), dtype=self.dtype)
        if len(X) and self.scaler_ is not None:
            scaled = self._scaled(scaled)
        # Trees compute in float32, and refuse what overflows it.
        matrix[:, : self.n_scaled_] = np.clip(scaled, -1e30, 1e30, out=scaled)
        position = self.n_scaled_
        for key in self.flagged_:
            matrix[:, position] = np.isnan(numbers[key])
            position += 1
        for name, levels in self._one_hot():
            codes = level_codes(X[name], levels)
            seen = np.flatnonzero(codes >= 0)
            matrix[seen, position + codes[seen]] = 1
            position += len(levels)
        return matrix
