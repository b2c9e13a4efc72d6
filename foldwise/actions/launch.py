"""Runs one job from this process: the quick checks, the server, then the flow."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from foldwise.actions.preflight import check_batch, check_data, check_job, check_options
from foldwise.errors import RunError, one_line
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.result import Result
from foldwise.runtime import processes
from foldwise.runtime.disk import full_disk_named
from foldwise.runtime.server import Server, prefect_server
from foldwise.runtime.startup import check_server
from foldwise.workers import nursery
from foldwise.workspace import Workspace

if TYPE_CHECKING:
    from foldwise.predicting.monitoring import Watched

Outcome = TypeVar("Outcome")


def launch(
    job: Job,
    workspace: Workspace,
    server_of: Callable[[Workspace], AbstractContextManager[Server]] = prefect_server,
) -> Result:
    """The job's result. The server and the workers boot while the libraries are imported."""
    launched = time.monotonic()
    # The workers take all cores, and this process's libraries would spin while they wait for one.
    os.environ.update(nursery.ONE_THREAD | dict(os.environ))
    job = job.without_secrets()
    progress.debug("Checking the options")
    table = check_job(job, workspace)
    check_server("MLFLOW_TRACKING_URI")
    data = None
    if workspace.suite_in_force(job.name, job.relearn) and not job.force:
        from foldwise.actions.unchanged import look_for_changes

        look = look_for_changes(job, workspace, table)
        if look.result:
            seconds = {"total": round(time.monotonic() - launched, 3), "search": 0.0}
            return replace(look.result, seconds=seconds)
        table = look.table
        data = look.data
    if job.cluster is None:
        nursery.warm_up()
    if job.algorithms or job.grid or job.metric:
        check_options(job)
    progress.debug("Starting")
    with full_disk_named(workspace.root), server_of(workspace) as server:
        from foldwise.workers.start import started

        with started(job, workspace) as start:
            data = data or check_data(job, workspace, table)
            start = replace(start, time=launched, table=table, data=data)
            from foldwise.flows import train

            def last_task(result: Result) -> str:
                return "report" if result.status == "trained" else "previous-result"

            flow = partial(train, job, workspace=str(workspace.root), start=start)
            return _on_server(server, flow, last_task)


def launch_batch(job: Job, workspace: Workspace) -> "Watched":
    """Runs the job's [predict] section once."""
    job = job.without_secrets()
    check_batch(job)
    check_server("MLFLOW_TRACKING_URI")
    with full_disk_named(workspace.root), prefect_server(workspace) as server:
        from foldwise.flows import predict

        return _on_server(
            server, partial(predict, job, workspace=workspace.root), lambda _: "monitor"
        )


def _on_server(
    server: Server, flow: Callable[[], Outcome], last_task: Callable[[Outcome], str]
) -> Outcome:
    """Runs the flow, and waits until the server has stored its `last_task`."""
    from prefect import tags

    from foldwise.runtime import history

    # Importing Prefect resets the level of the loggers that it forwards.
    progress.setLevel(logging.DEBUG)
    server.wait()
    tag = history.OWNER + processes.owner()
    awaited = None
    try:
        history.end_abandoned_runs()
        with tags(tag):
            outcome = flow()
        awaited = last_task(outcome)
        return outcome
    except history.SERVER_ERRORS as error:
        raise RunError(
            f"Prefect's server failed: {one_line(error)}. Run the command again; "
            "finished work is kept."
        ) from None
    finally:
        history.flush(tag, awaited)
