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
    """Compares the algorithms on a table. `options` are those of `foldwise run`.

    The flow runs in its own process, so the caller's MLflow, Prefect and logging are untouched.
    """
    from foldwise.job import job_from
    from foldwise.runtime import processes
    from foldwise.runtime.startup import PARENT
    from foldwise.workspace import Workspace

    with TemporaryDirectory() as folder:
        if not isinstance(source, str | os.PathLike):
            source = _saved(source, Path(folder, "dataframe"), options)
        job = job_from(os.fspath(source), options)
        reply = Path(folder, "reply")
        message = {"job": job.model_dump(), "workspace": str(Workspace.at(workspace).root)}
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "foldwise.cli.child", str(reply)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {PARENT: processes.token_of(), "PYTHONIOENCODING": "utf-8"},
        ) as child:
            assert child.stdin and child.stdout
            try:
                with child.stdin:
                    json.dump(message, child.stdin)
                for line in child.stdout:
                    if not quiet:
                        print(line, end="", file=sys.stderr)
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


def _saved(frame: Any, path: Path, options: dict[str, Any]) -> Path:
    import pandas as pd

    from foldwise.io.reading import from_frame
    from foldwise.io.writing import storable

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data must be a DataFrame or a path, not {type(frame).__name__}.")
    named = [str(options.get(key)) for key in ("target", "group", "time")]
    if levels := [
        name for name in frame.index.names if name and name in named and name not in frame
    ]:
        frame = frame.reset_index(levels)
    storable(from_frame(frame, "The DataFrame").cells).to_parquet(path, index=False)
    # It is whole, so the run need not wait for it to stop changing.
    os.utime(path, (0, 0))
    return path


def predict(
    name: str,
    source: pd.DataFrame | PathLike,
    *,
    version: int | None = None,
    workspace: PathLike = ".",
    **options: Any,
) -> pd.DataFrame:
    """The rows with `prediction` and any probabilities added. `options` are those for reading."""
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
        warnings.warn(note, stacklevel=2)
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
