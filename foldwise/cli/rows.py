"""`foldwise predict`, `score` and `validate`: the commands that take new rows."""

import sys
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from foldwise.cli import options as shared
from foldwise.cli.options import of_job, switch
from foldwise.cli.output import print_json, progress_shown, say
from foldwise.errors import InputError, counted

if TYPE_CHECKING:
    from foldwise.job import PredictOptions, ReadOptions


def predict(
    name: Annotated[
        str, Argument(help="The job's name, or a job file with [predict].", metavar="NAME")
    ],
    file: Annotated[
        str | None, Argument(help="A table, or a database URL.", metavar="FILE")
    ] = None,
    version: shared.Version = None,
    query: shared.Query = None,
    out: Annotated[str | None, of_job("out", "FILE")] = None,
    table: Annotated[str | None, of_job("table", "NAME")] = None,
    keep: Annotated[list[str] | None, of_job("keep", "COL", repeatable=True)] = None,
    interval: Annotated[float | None, of_job("interval", "X")] = None,
    reasons: Annotated[int | None, of_job("reasons", "N")] = None,
    no_check: Annotated[bool | None, switch("no_check")] = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Predict for new rows, as CSV on standard output. Exit code 3 if they are broken."""
    typed = shared.given(**locals())
    from foldwise.job import PredictOptions, checked
    from foldwise.runtime.startup import quiet_libraries

    quiet_libraries()
    given = {key: value for key, value in typed.items() if key in PredictOptions.model_fields}
    if file is not None:
        _predict(name, checked(PredictOptions, given | {"data": file}), workspace, as_json)
    elif name.lower().endswith(".toml"):
        _predict_job(name, given, workspace, as_json)
    else:
        raise InputError(f"Name the rows to predict, as in: foldwise predict {name} new.csv")


def _predict(name: str, options: "PredictOptions", workspace: Path, as_json: bool) -> None:
    from foldwise.places import resolved
    from foldwise.workspace import Workspace

    source = resolved(options.data)
    _check_source(source)
    from foldwise.io import writing
    from foldwise.predicting.destination import Destination

    destination = Destination.of(options, date.today())
    from foldwise.predicting.batch import predict_batch
    from foldwise.tracking.registry import open_registry

    with writing.spooling() as spool:
        with open_registry(Workspace.at(workspace), name) as registry:
            batch = predict_batch(registry, source, options, spool.add)
        for note in batch.notes:
            say(note.text, stderr=True)
        if destination:
            destination.write(spool)
            say(f"Wrote {counted(batch.rows, 'row')} to {destination}.", stderr=True)
        if as_json:
            sys.stdout.writelines(writing.json_texts(spool))
        elif not destination:
            sys.stdout.writelines(writing.csv_texts(spool))


def _predict_job(file: str, given: dict[str, Any], workspace: Path, as_json: bool) -> None:
    """Options on the command line override the section's keys."""
    from foldwise.actions.launch import launch_batch
    from foldwise.job import PredictOptions, checked, job_from
    from foldwise.workspace import Workspace

    job = job_from(file, {})
    if job.predict:
        options = checked(PredictOptions, job.predict.model_dump() | given)
        job = job.model_copy(update={"predict": options})
    with progress_shown():
        watched = launch_batch(job, Workspace.at(workspace))
    for note in watched.notes:
        say(note, stderr=True)
    say(watched.sentence(), stderr=as_json)
    if as_json:
        print_json(asdict(watched))


def score(
    name: shared.Name,
    file: shared.Source,
    version: shared.Version = None,
    query: shared.Query = None,
    missing: shared.Missing = None,
    encoding: shared.Encoding = None,
    sheet: shared.Sheet = None,
    header: shared.Header = None,
    decimal: shared.Decimal = None,
    dates: shared.Dates = None,
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Score the champion on labelled rows, and say whether it does as promised."""
    options = _reading(file, locals())
    from foldwise.predicting.labelled import score_rows
    from foldwise.tracking.registry import open_registry
    from foldwise.workspace import Workspace

    with open_registry(Workspace.at(workspace), name) as registry:
        found = score_rows(registry, file, version, options, query)
    for note in found.notes:
        say(note, stderr=True)
    if as_json:
        print_json(found.to_json())
    else:
        say("\n".join(found.sentences()))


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
    options = _reading(str(file), locals())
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


def _check_source(source: str) -> None:
    from foldwise.places import is_url, missing_file

    path = Path(source).expanduser()
    if not is_url(source) and (not path.exists() or path.is_dir()):
        raise missing_file(path)


def _reading(source: str, arguments: dict[str, Any]) -> "ReadOptions":
    from foldwise.job import ReadOptions, checked
    from foldwise.runtime.startup import quiet_libraries

    quiet_libraries()
    _check_source(source)
    return checked(
        ReadOptions, shared.given(**{key: arguments[key] for key in ReadOptions.model_fields})
    )
