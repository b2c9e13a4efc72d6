"""foldwise from Python."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from foldwise.errors import DataError, InputError, RunError
from foldwise.result import Result

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]


def run(
    source: pd.DataFrame | PathLike,
    *,
    workspace: PathLike = ".",
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Validates a table, compares the algorithms on it, and registers the winner.

    The flow runs in its own process, so the caller's MLflow, Prefect and logging are untouched.

    Parameters
    ----------
    source : a DataFrame, a path, a job file, a database URL, or an example such as "iris".
    workspace : the folder that keeps runs and suites.
    quiet : show no progress.
    options : those of `foldwise run`. `algorithms` may hold estimators of your own.
    """
    from foldwise.python_jobs import job_for
    from foldwise.runtime import processes
    from foldwise.runtime.startup import PARENT
    from foldwise.workspace import Workspace

    request = _pickled((job_for(source, options), Workspace.at(workspace)))
    with TemporaryDirectory() as folder:
        reply = Path(folder, "reply")
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "foldwise.cli.child", str(reply)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {PARENT: processes.token_of(), "PYTHONIOENCODING": "utf-8"},
        ) as child:
            assert child.stdin and child.stdout
            try:
                with child.stdin:
                    child.stdin.write(request)
                for line in child.stdout:
                    if not quiet:
                        print(line.decode(errors="replace"), end="", file=sys.stderr)
            except BaseException:
                child.terminate()
                child.wait()
                raise
        if not reply.exists():
            raise RunError(
                f"The run ended early (exit code {child.returncode}). Run it again to resume."
            )
        answer = json.loads(reply.read_text("utf-8"))
    if child.returncode:
        raise {2: InputError, 3: DataError}.get(child.returncode, RunError)(answer)
    return Result.from_json(answer)


def _pickled(request: object) -> bytes:
    """A pickle keeps every column's type, which no file format does."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(request))
    except Exception as error:
        raise InputError(f"The DataFrame holds cells that are not data: {error}.") from None


def predict(
    name: str,
    source: pd.DataFrame | PathLike,
    *,
    version: int | None = None,
    workspace: PathLike = ".",
    **options: Any,
) -> pd.DataFrame:
    """The rows with `prediction` and any probabilities added. Doubts come as warnings.

    Parameters
    ----------
    name : the job's name, such as `result.name`.
    source : a DataFrame, whose index is kept, or a path.
    version : default: the champion.
    options : those for reading, such as `missing` and `dates`.
    """
    import pandas as pd

    from foldwise.job import ReadOptions, checked
    from foldwise.workspace import Workspace

    if not isinstance(name, str):
        raise InputError("The first argument must be the job's name, such as result.name.")
    if not isinstance(source, pd.DataFrame | str | os.PathLike):
        raise InputError(f"The rows must be a DataFrame or a path, not {type(source).__name__}.")
    rows = source if isinstance(source, pd.DataFrame) else Path(source).expanduser()
    with _mlflow_defaults():
        from foldwise.actions.prediction import predict_rows

        reading = checked(ReadOptions, options)
        frame, notes = predict_rows(name, rows, version, Workspace.at(workspace), reading)
    for note in notes:
        warnings.warn(note.text, stacklevel=2)
    return frame.set_axis(source.index) if isinstance(source, pd.DataFrame) else frame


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
