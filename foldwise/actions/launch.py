"""Runs one job from this process: the quick checks, the server, then the flow."""

import logging
import time
from dataclasses import replace

from foldwise.actions.preflight import check_data, check_job
from foldwise.errors import RunError, one_line
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.result import Result
from foldwise.runtime import processes
from foldwise.runtime.server import prefect_server
from foldwise.runtime.startup import check_server
from foldwise.workspace import Workspace


def launch(job: Job, workspace: Workspace) -> Result:
    """The job's result. The server and the workers boot while the libraries are imported."""
    launched = time.monotonic()
    job = job.without_secrets()
    progress.debug("Checking the options")
    table = check_job(job, workspace)
    check_server("MLFLOW_TRACKING_URI")
    progress.debug("Starting")
    with prefect_server(workspace) as server:
        from foldwise.workers.start import started

        with started(job, workspace) as start:
            data = check_data(job, workspace, table)
            start = replace(start, time=launched, table=table, data=data)
            from prefect import tags

            from foldwise.flows import train
            from foldwise.runtime import history

            # Importing Prefect resets the level of the loggers that it forwards.
            progress.setLevel(logging.DEBUG)
            server.wait()
            tag = history.OWNER + processes.owner()
            last_task = None
            try:
                history.end_abandoned_runs()
                with tags(tag):
                    result = train(job, workspace=str(workspace.root), start=start)
                last_task = "report" if result.status == "trained" else "previous-result"
                return result
            except history.SERVER_ERRORS as error:
                raise RunError(
                    f"Prefect's server failed: {one_line(error)}. Run the command again; "
                    "finished work is kept."
                ) from None
            finally:
                history.flush(tag, last_task)
