"""The frame that expectations see: parsed columns, and two views of each.

`age [type]` holds "number", "date" or "text" for each filled cell; `age [size]` holds the
magnitudes other than zero.
"""

import numpy as np
import pandas as pd

from foldwise.predictor.columns import Column
from foldwise.predictor.numbers import parse_numbers
from foldwise.schema.typed import TypedTable


def type_view(name: str) -> str:
    return f"{name} [type]"


def size_view(name: str) -> str:
    return f"{name} [size]"


def frame_of(typed: TypedTable, columns: tuple[Column, ...]) -> pd.DataFrame:
    views: dict[str, pd.Series] = {}
    for column in columns:
        name = column.name
        if name not in typed.values:
            continue
        cells = typed.values[name]
        if column.role in ("number", "date"):
            kinds = np.where(typed.unread[name], 1, np.where(cells.isna(), -1, 0))
            views[name] = cells
            own = column.role
        else:
            numeric = np.isfinite(parse_numbers(pd.Series(cells.cat.categories)))
            kinds = np.where(cells == "", -1, ~numeric[cells.cat.codes.to_numpy()])
            views[name] = cells.astype("str").mask(cells == "")
            own = "number"
        views[type_view(name)] = pd.Series(pd.Categorical.from_codes(kinds, [own, "text"]))
        if column.role == "number":
            views[size_view(name)] = cells.abs().mask(cells == 0)
    return pd.DataFrame(views, index=typed.values.index)
