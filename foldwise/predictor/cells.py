"""From raw cells to typed values: the first step of every model."""

import pandas as pd

from .columns import Column, in_seconds, name_key, parse_column


class CellParser:
    """Finds the model's columns by name and reads each cell as training did."""

    def __init__(self, columns: tuple[Column, ...]) -> None:
        self.columns = columns

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        given = dict(X.items())
        if any("." in column.name and column.name not in given for column in self.columns):
            given = _unnested(X) | given
        labels = {name_key(label): label for label in given}
        values = {}
        for column in self.columns:
            exact = [label for label in (column.header, column.name) if label in given]
            label = exact[0] if exact else labels.get(name_key(column.name))
            if label is None:
                raise ValueError(f'The model needs the column "{column.name}".')
            values[column.name] = parse_column(in_seconds(given[label]), column)
        return pd.DataFrame(values, copy=False)


def _unnested(X: pd.DataFrame) -> dict[str, pd.Series]:
    """Cells that hold JSON objects, as columns such as flat.area."""
    return dict(pd.json_normalize(X.select_dtypes(object).to_dict("records")).items())
