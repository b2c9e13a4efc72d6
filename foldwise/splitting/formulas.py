"""Finds the few columns from which a numeric target was calculated."""

from itertools import combinations

import numpy as np
import pandas as pd

_ROWS = 2000
_MOST_COLUMNS = 120  # triples grow with the cube
_SHORTLIST = 5
_EXACTLY = 0.99  # the share of the rows on which a formula must hold


def rounding_of(values: np.ndarray) -> float:
    """Half of the last place that the values are written to."""
    for places in range(-3, 10):
        scaled = values * 10.0**places
        if np.mean(np.abs(scaled - np.round(scaled)) < 1e-6) >= 0.99:
            return 0.5 * 10.0**-places
    return 0.0


def _fitted(X: np.ndarray, y: np.ndarray, share: float) -> np.ndarray:
    """Least squares that a few wild rows don't pull away; the intercept comes last."""
    middle = X.mean(axis=0)
    spread = X.std(axis=0) + 1e-300
    design = np.column_stack([(X - middle) / spread, np.ones(len(y))])
    kept = np.ones(len(y), dtype=bool)
    for _ in range(4):
        weights = np.linalg.lstsq(design[kept], y[kept])[0]
        errors = np.abs(design @ weights - y)
        kept = errors <= np.quantile(errors, share - 0.01)
    slopes = weights[:-1] / spread
    return np.append(slopes, weights[-1] - slopes @ middle)


def _holds(X: np.ndarray, y: np.ndarray, product: bool, share: float = _EXACTLY) -> bool:
    """Whether the formula is right, within rounding, on that share of the filled rows."""
    whole = np.isfinite(X).all(axis=1)
    if whole.mean() < 0.5 or whole.sum() < 4 * (X.shape[1] + 1):
        return False
    X = X[whole]
    y = y[whole]
    # Whole numbers are mostly counts, which are exact; they may also be rounded.
    roundings = np.array([rounding_of(column) for column in X.T])
    if product:
        usable = (X != 0).all(axis=1) & (y != 0)
        if usable.sum() < 4 * (X.shape[1] + 1):
            return False
        powers = np.round(_fitted(np.log(np.abs(X[usable])), np.log(np.abs(y[usable])), share)[:-1])
        if not np.isin(np.abs(powers), (1, 2)).all():
            return False
        with np.errstate(all="ignore"):
            guess = np.prod(X**powers, axis=1)
            guess = guess * np.median(y[usable] / guess[usable])
            carried = np.nan_to_num(np.abs(guess[:, None] * powers / X)) @ roundings
    else:
        weights = _fitted(X, y, share)
        guess = X @ weights[:-1] + weights[-1]
        carried = np.abs(weights[:-1]) @ roundings
    own = rounding_of(y)
    # Rounding that is coarse against the target's spread would excuse any good fit.
    allowed = np.minimum(1.5 * own, 0.1 * y.std()) + np.minimum(carried, 0.01 * y.std())
    is_right = np.abs(guess - y) <= allowed + 1e-6 * y.std()
    # A target that is nearly always zero is nearly always given by any formula that says zero.
    is_unusual = y != np.median(y)
    return bool(is_right.mean() >= share and is_right[is_unusual].sum() > is_unusual.sum() / 2)


def _shortlist(X: np.ndarray, y: np.ndarray, size: int) -> list[list[int]]:
    """The sets of columns that explain the target best, from one correlation matrix."""
    table = pd.DataFrame(np.column_stack([X, y]))
    table = table[table.iloc[:, -1].notna()]
    low, high = table.iloc[:, -1].quantile([0.01, 0.99])
    table = table[table.iloc[:, -1].between(low, high)]
    correlation = np.nan_to_num(table.corr().to_numpy())
    strongest = np.sort(np.argsort(-np.abs(correlation[-1, :-1]), kind="stable")[:_MOST_COLUMNS])
    sets = np.array(list(combinations(strongest, size)), dtype=int).reshape(-1, size)
    inner = correlation[sets[:, :, None], sets[:, None, :]] + 1e-9 * np.eye(size)
    outer = correlation[-1][sets]
    explained = (np.linalg.solve(inner, outer[:, :, None])[:, :, 0] * outer).sum(axis=1)
    best = np.argsort(np.abs(1 - explained), kind="stable")[:_SHORTLIST]
    return [sets[position].tolist() for position in best if explained[position] > 0.5]


def copies(numbers: pd.DataFrame, y: np.ndarray) -> list[str]:
    """Columns that are the target in other units."""
    head = numbers.head(10 * _ROWS)
    y = y[: 10 * _ROWS]
    return [name for name in head if _holds(head[[name]].to_numpy(), y, product=False)]


def formula(
    numbers: pd.DataFrame, y: np.ndarray, share: float = _EXACTLY
) -> tuple[list[str], str] | None:
    """Two or three columns that give the target on that share of the rows, and in what way."""
    X = numbers.head(_ROWS).to_numpy("float64")
    y = y[:_ROWS]
    with np.errstate(divide="ignore"):
        logs = np.log(np.abs(np.column_stack([X, y])))
    logs[~np.isfinite(logs)] = np.nan
    for size in range(2, min(3, X.shape[1]) + 1):
        for product in (False, True):
            found = (
                _shortlist(logs[:, :-1], logs[:, -1], size) if product else _shortlist(X, y, size)
            )
            for chosen in found:
                if _holds(X[:, chosen], y, product, share):
                    kind = "product or ratio" if product else "linear combination"
                    return list(numbers.columns[chosen]), kind
    return None
