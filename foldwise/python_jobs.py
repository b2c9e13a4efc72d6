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
    import pandas as pd

    if not isinstance(source, pd.DataFrame):
        raise InputError(f"The data must be a DataFrame or a path, not {type(source).__name__}.")
    job = checked(Job, {**options, "data": FRAME}).with_objects(source, estimators)
    return job.completed(Path.cwd())


def _are_names(algorithms: Any) -> bool:
    listed = algorithms if isinstance(algorithms, list | tuple) else [algorithms]
    return all(isinstance(one, str) for one in listed)
