"""Which rows must stay on one side of every split."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from foldwise.errors import counted
from foldwise.notes import Note, info
from foldwise.schema.dataset import Dataset
from foldwise.schema.hashes import mixed, occurrences, row_hashes

_COMMON_SHARE = 0.05  # a row that fills more of the table is a usual case, not a copy
_SWALLOWING_SHARE = 0.2  # linked groups that fill more of the table can't be split fairly


def _pairs(counts: np.ndarray) -> float:
    return float((counts * (counts - 1.0)).sum() / 2)


def _are_copies(data: Dataset, counts: np.ndarray) -> bool:
    """Whether rows repeat far more than their columns' value frequencies predict."""
    if data.texts:
        return True
    frequencies = [cells.value_counts(dropna=False).to_numpy() for _, cells in data.values.items()]
    # Columns that depend on each other repeat more too, but then a few patterns fill the table.
    if counts.mean() >= 10 and all(
        len(column) <= max(10, len(counts) / 2) for column in frequencies
    ):
        return False
    everything = _pairs(np.array([len(data.y)]))
    expected = everything * np.prod([_pairs(column) / everything for column in frequencies])
    return bool(_pairs(counts) > 2 * expected)


def copies_of(data: Dataset) -> tuple[np.ndarray, np.ndarray, list[Note]]:
    """For each row a hash that it shares with its copies, and one of its own; and notes."""
    hashes = row_hashes(data.values)
    patterns = pd.factorize(hashes)[0]
    counts = np.bincount(patterns)
    if counts.max() == 1:
        return hashes, hashes, []
    numbers = occurrences(hashes, data.y, bool(data.labels))
    own = np.where(numbers == 0, hashes, mixed(hashes, numbers))
    bound = (
        (counts > 1) & (counts <= max(_COMMON_SHARE * len(hashes), 3)) & _are_copies(data, counts)
    )
    together = bound[patterns]
    # Natural repeats with different classes are still different units.
    apart = np.where(counts[patterns] > 1, mixed(own, data.y if data.labels else 0), own)
    units = np.where(together, hashes, apart)
    if repeats := int((counts[bound] - 1).sum()):
        note = f"Found {counted(repeats, 'repeated row')}; copies stay on one side of every split."
    else:
        natural = counted(len(hashes) - len(counts), "repeated row")
        note = f"Found {natural}, as is natural for these columns; they count as separate cases."
    return units, own, [info("repeated_rows", note)]


def components(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each row, which it shares with all rows that either hash ties it to."""
    left = pd.factorize(first)[0]
    right = left.max() + 1 + pd.factorize(second)[0]
    size = right.max() + 1
    links = coo_matrix((np.ones(len(left)), (left, right)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][left])


def linked(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Groups that share copies of a row become one, unless that would swallow the table."""
    component = components(groups, copies)
    largest_group = pd.Series(groups).value_counts().max()
    if np.bincount(component).max() > max(_SWALLOWING_SHARE * len(groups), 2 * largest_group):
        return groups
    return np.asarray(pd.Series(groups).groupby(component).transform("min"))
