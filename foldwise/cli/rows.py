"""`foldwise predict` and `foldwise validate`: the commands that take new rows."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from foldwise.cli import options as shared
from foldwise.cli.options import option
from foldwise.cli.output import print_json, say
from foldwise.errors import counted

if TYPE_CHECKING:
    from foldwise.job import ReadOptions


def predict(
    name: shared.Name,
    file: shared.File,
    version: Annotated[int | None, option("Default: the champion.", "N")] = None,
    out: Annotated[Path | None, option("Write to a .csv, .xlsx or .parquet file.", "FILE")] = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Predict for new rows, as CSV on standard output."""
    options = _reading(file, locals())
    from foldwise.io import writing
    from foldwise.workspace import Workspace

    if out:
        writing.check_destination(out, file)
    from foldwise.actions.prediction import predict_rows

    frame, notes = predict_rows(name, file, version, Workspace.at(workspace), options)
    for note in notes:
        say(note.text, stderr=True)
    if out:
        writing.write_table(frame, out)
        say(f"Wrote {counted(len(frame), 'row')} to {out}.", stderr=True)
    if as_json:
        print_json(writing.to_records(frame))
    elif not out:
        sys.stdout.write(writing.to_csv(frame))


def validate(
    name: shared.Name,
    file: shared.File,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Check a file against a job's suite. Exit code 3 if it fails."""
    options = _reading(file, locals())
    from foldwise.actions.checking import check_file
    from foldwise.workspace import Workspace

    folder = Workspace.at(workspace)
    validation = check_file(name, file, folder, options)
    if as_json:
        print_json(validation.to_json())
    for note in validation.notes:
        say(note.text, stderr=as_json)
    if validation.failures:
        raise validation.error(folder.suite(name))
    say(f"{file.name} meets the {validation.checked} expectations of {name}.", stderr=as_json)


def _reading(file: Path, arguments: dict[str, Any]) -> "ReadOptions":
    from foldwise.job import ReadOptions, checked, missing_file
    from foldwise.runtime.startup import quiet_libraries

    quiet_libraries()
    if not file.exists() or file.is_dir():
        raise missing_file(file)
    return checked(
        ReadOptions, shared.given(**{key: arguments[key] for key in ReadOptions.model_fields})
    )
