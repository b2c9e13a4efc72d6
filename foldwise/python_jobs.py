"""Makes a `Job` of what a Python caller passed, DataFrames and estimators included."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.job import FRAME, Job, checked, job_from


def job_for(source: Any, options: Mapping[str, Any]) -> Job:
    """The job for a path, URL, example, job file or DataFrame. A `Job` stays as it is."""
    if isinstance(source, Job):
        return source
    options = dict(options)
    estimators = {}
    if not _are_names(given := options.get("algorithms", ())):
        from foldwise.algorithms import with_names

        named = with_names(given)
        options["algorithms"] = list(named)
        estimators = {name: own for name, own in named.items() if own}
    if isinstance(source, str | os.PathLike):
        return job_from(os.fspath(source), options).with_objects(None, estimators)
    job = checked(Job, {**options, "data": FRAME}).with_objects(frame_of(source), estimators)
    return job.completed(Path.cwd())


def frame_of(rows: Any) -> Any:
    """The rows as a DataFrame. Those of an array or a list have only numbers for columns."""
    import pandas as pd

    if isinstance(rows, pd.DataFrame):
        return rows
    if hasattr(rows, "toarray"):
        raise InputError("The rows can't be a sparse matrix. Pass its toarray(), or the raw text.")
    if getattr(rows, "ndim", 2) == 1 and not getattr(getattr(rows, "dtype", 0), "names", None):
        raise InputError(
            "The rows have one dimension. Pass one row as X[:1], and one column as a DataFrame."
        )
    if hasattr(rows, "to_pandas"):
        rows = rows.to_pandas()
    try:
        return pd.DataFrame(rows)
    except (ValueError, TypeError):
        raise InputError(
            "The rows must be a DataFrame, a path or an array of two dimensions, "
            f"not this {type(rows).__name__}."
        ) from None


def with_target(X: Any, y: Any, options: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """X and y as one DataFrame, matched by position as in scikit-learn; and the options for it."""
    import pandas as pd

    if isinstance(y, str):
        raise InputError(f'To name the column to predict, write target="{y}".')
    if isinstance(X, str | os.PathLike) or "target" in options:
        raise InputError("Give either X and y, or a table and its target, but not both.")
    rows = frame_of(X)
    targets = pd.DataFrame(y) if getattr(y, "ndim", 2) == 1 else frame_of(y)
    if targets.shape != (len(rows), 1):
        raise InputError(
            f"y must hold one value for each of the {len(rows):,} rows of X, but its shape is "
            f"{targets.shape}."
        )
    name = targets.columns[0] if isinstance(targets.columns[0], str) else "target"
    if name in rows:
        raise InputError(f'X has a column "{name}", which is the name of y. Drop or rename it.')
    values = targets.iloc[:, 0].set_axis(rows.index)
    return rows.assign(**{name: values}), {**options, "target": name}


def _are_names(algorithms: Any) -> bool:
    listed = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
    return all(isinstance(one, str) for one in listed)
