"""foldwise from Python."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from foldwise.errors import DataError, InputError, RunError
from foldwise.keywords import as_keywords, errors_with_keywords
from foldwise.result import Result

if TYPE_CHECKING:
    import pandas as pd

    from foldwise.predicting.labelled import Score
    from foldwise.scikit import Trained
    from foldwise.tracking.registry import Registry

PathLike = str | os.PathLike[str]


@errors_with_keywords()
def run(
    source: Any,
    y: Any = None,
    *,
    workspace: PathLike = ".",
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Validates a table, compares the algorithms on it, and registers the winner.

    The flow runs in its own process, so the caller's MLflow, Prefect and logging are untouched.
    That process waits ten minutes for another call, and ends with the caller.

    Parameters
    ----------
    source : a DataFrame, a path, a job file, a database URL, or an example such as "iris".
    y : the values to predict, if `source` is the X of scikit-learn: a DataFrame or an array.
    workspace : the folder that keeps runs and suites.
    quiet : show no progress.
    options : those of `foldwise run`. `algorithms` may hold estimators of your own.
    """
    from foldwise.python_jobs import job_for, with_target
    from foldwise.runtime import companion
    from foldwise.workspace import Workspace

    def show(text: str) -> None:
        if not quiet:
            print(as_keywords(text), end="", file=sys.stderr)

    if y is not None:
        source, options = with_target(source, y, options)
    job = job_for(source, options)
    folder = Workspace.at(workspace)
    # A process that has imported a module of the user's would miss the next edit to it.
    code, answer = companion.ask(_pickled((job, folder)), folder, show, reuse=job.modules is None)
    if code:
        raise {2: InputError, 3: DataError}.get(code, RunError)(answer)
    return Result.from_json(answer)


def _pickled(request: object) -> bytes:
    """A pickle keeps every column's type, which no file format does."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(request))
    except Exception as error:
        raise InputError(f"The DataFrame holds cells that are not data: {error}.") from None


@errors_with_keywords()
def predict(
    name: str,
    source: Any,
    *,
    version: int | None = None,
    workspace: PathLike = ".",
    **options: Any,
) -> pd.DataFrame:
    """The rows with `prediction` and any probabilities added. Doubts come as warnings.

    Parameters
    ----------
    name : the job's name, such as `result.name`.
    source : a DataFrame, whose index is kept, an array, a path, or a database URL.
    version : default: the champion.
    options : `keep`, `interval`, `reasons`, `no_check`, `query`, and those for reading.
    """
    import pandas as pd

    from foldwise.job import PredictOptions, checked

    rows = _rows(source)
    if written := {"out", "table", "data", "cron"} & options.keys():
        raise InputError(f"predict returns a DataFrame, and takes no {written.pop()}.")
    parts: list[pd.DataFrame] = []
    with _registry(name, workspace) as registry:
        from foldwise.predicting.batch import predict_batch

        given = checked(PredictOptions, options | {"version": version})
        batch = predict_batch(registry, rows, given, parts.append)
    for note in batch.notes:
        warnings.warn(as_keywords(note.text), stacklevel=3)
    frame = pd.concat(parts, ignore_index=True)
    return frame.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else frame


@errors_with_keywords()
def score(
    name: str,
    source: Any,
    y: Any = None,
    *,
    version: int | None = None,
    query: str | None = None,
    workspace: PathLike = ".",
    **options: Any,
) -> Score:
    """The champion's score on labelled rows, and in `as_expected`, whether it is as promised.

    Rows that it was trained on are left out.
    `y` is as for `run`, and the rest as for `predict`.
    """
    from foldwise.job import ReadOptions, checked

    rows: Any = _rows(source)
    with _registry(name, workspace) as registry:
        from foldwise.predicting.labelled import score_rows

        if y is not None:
            from foldwise.python_jobs import with_target

            rows, named = with_target(rows, y, {})
            target = registry.schema(registry.get(version)).target.name
            rows = rows.drop(columns=named["target"]).assign(**{target: rows[named["target"]]})
        return score_rows(registry, rows, version, checked(ReadOptions, options), query)


@errors_with_keywords()
def model(name: str, version: int | None = None, *, workspace: PathLike = ".") -> Trained:
    """The champion, or that version, as a fitted scikit-learn estimator that takes raw rows.

    It has `predict` and `score`, and for classes `predict_proba` and `classes_`. Unlike
    `foldwise.predict`, it doesn't hold the rows to the job's suite.
    """
    with _registry(name, workspace) as registry:
        from foldwise.scikit import TrainedClassifier, TrainedRegressor

        found = registry.get(version)
        schema, loaded = registry.load(found)
    kind = TrainedClassifier if loaded.labels else TrainedRegressor
    return kind(name, found.number, schema, loaded)


@errors_with_keywords()
def models(name: str, *, workspace: PathLike = ".") -> pd.DataFrame:
    """A row for each of the job's versions, with the keys of `foldwise models --json`."""
    import pandas as pd

    with _registry(name, workspace) as registry:
        return pd.DataFrame(registry.listing())


@errors_with_keywords()
def jobs(*, workspace: PathLike = ".") -> pd.DataFrame:
    """A row for each job that has been trained: its versions, and its champion's scores."""
    import pandas as pd

    from foldwise.workspace import Workspace

    with _mlflow_defaults():
        from foldwise.tracking.registry import JOB_KEYS, list_jobs

        return pd.DataFrame(list_jobs(Workspace.at(workspace)), columns=JOB_KEYS)


def _rows(source: object) -> pd.DataFrame | str:
    from foldwise.python_jobs import frame_of

    return os.fspath(source) if isinstance(source, str | os.PathLike) else frame_of(source)


@contextmanager
def _registry(name: str, workspace: PathLike) -> Iterator[Registry]:
    from foldwise.workspace import Workspace

    if not isinstance(name, str):
        raise InputError("The first argument must be the job's name, such as result.name.")
    with _mlflow_defaults():
        from foldwise.tracking.registry import open_registry

        with open_registry(Workspace.at(workspace), name) as registry:
            yield registry


@contextmanager
def _mlflow_defaults() -> Iterator[None]:
    """For the length of one call, and only where the caller has set nothing."""
    from foldwise.runtime.startup import MLFLOW_DEFAULTS

    added = {name: value for name, value in MLFLOW_DEFAULTS.items() if name not in os.environ}
    os.environ.update(added)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for name in added:
            os.environ.pop(name, None)
