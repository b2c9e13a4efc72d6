"""The frames that expectations see. Learned ones get parsed columns, and two views of each.

`age [type]` holds "number", "date" or "text" for each filled cell; `age [size]` holds the
magnitudes other than zero.
"""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column, plain_numbers
from foldwise.predictor.dates import SECONDS_A_DAY
from foldwise.predictor.numbers import parse_numbers
from foldwise.schema.typed import TypedTable

_TYPES = {own: pd.CategoricalDtype([own, "text"]) for own in ("number", "date")}


def type_view(name: str) -> str:
    return f"{name} [type]"


def size_view(name: str) -> str:
    return f"{name} [size]"


def frame_of(typed: TypedTable, columns: tuple[Column, ...]) -> pd.DataFrame:
    views: dict[str, Any] = {}
    for column in columns:
        name = column.name
        if name not in typed.values:
            continue
        cells = typed.values[name]
        if column.role in ("number", "date"):
            kinds = np.where(typed.unread[name], 1, np.where(np.isnan(cells.to_numpy()), -1, 0))
            views[name] = cells
            own = column.role
        else:
            numeric = np.isfinite(parse_numbers(cells.cat.categories.tolist()))
            kinds = np.where(cells == "", -1, ~numeric[cells.cat.codes.to_numpy()])
            views[name] = cells.astype("str").mask(cells == "")
            own = "number"
        views[type_view(name)] = pd.Categorical.from_codes(kinds, dtype=_TYPES[own])
        if column.role == "number":
            sizes = np.abs(cells.to_numpy())
            views[size_view(name)] = np.where(sizes == 0, np.nan, sizes)
    return pd.DataFrame(views, index=typed.values.index)


def own_frame_of(typed: TypedTable, parsed: pd.DataFrame) -> pd.DataFrame:
    """The table for users' own expectations: numbers, datetimes, and text as it is written."""
    table = typed.table
    columns = {name: cells.reset_index(drop=True) for name, cells in table.cells.items()}
    for name, cells in columns.items():
        if isinstance(cells.dtype, pd.StringDtype):
            numbers = plain_numbers(cells)
            is_amount = numbers is not None and not cells.str.match("0[0-9]|[0-9]{16}").any()
            columns[name] = pd.Series(numbers) if is_amount else cells.mask(cells == "")
    for name, column in typed.columns.items():
        values = parsed[name]
        written = table.cells[table.find(name)].reset_index(drop=True)
        if column.role == "number":
            columns[name] = values
        elif column.role == "date" and not column.clock:
            seconds = np.round(values.to_numpy() * SECONDS_A_DAY)
            columns[name] = pd.Series(seconds.astype("datetime64[s]"))
        else:
            columns[name] = written.astype("str").str.strip().mask(values.isna())
    return pd.DataFrame(columns)
