"""`foldwise schedule` and `foldwise ui`: the commands that run until stopped."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from foldwise.cli import options as shared
from foldwise.cli.lifetime import Stopped
from foldwise.cli.output import print_json, progress_shown, say
from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.job import Job
    from foldwise.workspace import Workspace


def schedule(
    files: Annotated[list[Path], Argument(help="Job files with a cron.", metavar="JOB.toml...")],
    workspace: shared.Folder = Path(),
    as_json: shared.Json = False,
) -> None:
    """Run jobs on their cron, until stopped."""
    from foldwise.runtime.server import prefect_server
    from foldwise.runtime.startup import check_server, quiet_libraries
    from foldwise.runtime.timetable import crons_of, next_times
    from foldwise.workspace import Workspace

    quiet_libraries()
    folder = Workspace.at(workspace)
    jobs = [_checked(file, folder) for file in files]
    names = [job.name for job in jobs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f'Two jobs have the "name" {twice[0]}. Give each its own.')
    check_server("MLFLOW_TRACKING_URI")
    with suppress(Stopped), prefect_server(folder, ui=True) as server:
        with progress_shown():
            from foldwise.actions.scheduling import deploy, serve

            times = {}
            for file, job in zip(files, jobs, strict=True):
                with _named(file):
                    for part, cron in crons_of(job).items():
                        name = job.name if part == "train" else f"{job.name} [{part}]"
                        times[name] = next_times(job, cron, datetime.now(UTC), 3)
            server.wait()
            runner = deploy(jobs, folder)
        if as_json:
            upcoming = {name: [time.isoformat() for time in times[name]] for name in times}
            print_json({"prefect": server.ui, "next_runs": upcoming})
        for name in times:
            when = ", ".join(f"{time:%Y-%m-%d %H:%M}" for time in times[name])
            say(f"{name} runs next at {when} ({times[name][0].tzinfo}).", stderr=as_json)
        say(f"Prefect: {server.ui}\nCtrl-C stops.", stderr=as_json)
        sys.stdout.flush()
        serve(runner, spared=server.token)


@contextmanager
def _named(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _checked(file: Path, workspace: "Workspace") -> "Job":
    from foldwise.actions.preflight import check_batch, check_job, check_options
    from foldwise.job import job_from
    from foldwise.runtime.timetable import crons_of, zone_of

    if file.suffix.lower() != ".toml":
        raise InputError(f"{file} is not a job file. Write its options and a cron in a .toml file.")
    job = job_from(str(file), {}).without_secrets()
    with _named(file):
        crons_of(job)
        zone_of(job)
        if job.predict:
            check_batch(job)
        if not job.cron:
            return job
        check_options(job)
        if not (job.target or job.is_example):
            raise InputError('The key "target" is missing.')
        # Data may come later, and broken data must not keep the other jobs from starting.
        if job.file is None or job.file.is_file():
            if not workspace.suite(job.name).exists():
                check_job(job, workspace)
        else:
            say(f'{file.name}: its "data" {job.source} is not there yet.', stderr=True)
    return job


def ui(workspace: shared.Folder = Path(), as_json: shared.Json = False) -> None:
    """Serve MLflow's and Prefect's UIs for this workspace, until stopped."""
    from foldwise.actions.dashboards import dashboards
    from foldwise.runtime.startup import quiet_libraries
    from foldwise.workspace import Workspace

    quiet_libraries()
    say("Starting the UIs.", stderr=True)
    with suppress(Stopped), dashboards(Workspace.at(workspace)) as running:
        if as_json:
            addresses = {"mlflow": running.mlflow, "prefect": running.prefect.ui}
            print_json(addresses | {"runs": running.runs})
        for name, link in running.runs.items():
            say(f"MLflow, the last run of {name}:\n  {link}", stderr=as_json)
        if not running.runs:
            say(f"MLflow, where nothing has been trained yet: {running.mlflow}", stderr=as_json)
        say(f"Prefect: {running.prefect.ui}/runs\nCtrl-C stops.", stderr=as_json)
        sys.stdout.flush()
        running.watch()
