"""Finds a wrong path, column or option before any server starts."""

import time
from collections.abc import Callable
from pathlib import Path

from foldwise.errors import InputError, suggestion
from foldwise.job import Job, is_url, missing_file
from foldwise.workspace import Workspace


def check_job(job: Job, workspace: Workspace) -> None:
    if not (job.is_example or is_url(job.source) or Path(job.source).is_file()):
        raise missing_file(Path(job.source))
    # Each import waits until the quicker checks have passed.
    from foldwise.io.reading import read_source

    table = read_source(job, head=True)
    from foldwise.schema.roles import choices_of

    check_options(job)
    try:
        choices_of(table, job)
    except InputError:
        if not _gate_will_tell(job, workspace, table.lookup):
            raise


def check_options(job: Job) -> None:
    from foldwise.algorithms import check_names
    from foldwise.scoring.metrics import METRIC_NAMES

    check_names(job, job.task)
    if job.metric and job.metric not in METRIC_NAMES:
        raise InputError(f'No metric "{job.metric}". {suggestion(job.metric, METRIC_NAMES)}')


def _gate_will_tell(job: Job, workspace: Workspace, lookup: Callable[[str], str | None]) -> bool:
    """A column that the job's suite expects is missing from the data, not misspelt."""
    from foldwise.validation.suite import Suite

    if job.relearn or not workspace.suite(job.name).exists():
        return False
    return not all(lookup(column.name) for column in Suite.load(workspace.suite(job.name)).columns)


def check_data(job: Job, workspace: Workspace) -> None:
    """What else makes a small table unusable, found while the server boots."""
    from foldwise.algorithms import check_names
    from foldwise.io.reading import HEAD_BYTES, read_source
    from foldwise.schema.roles import prepare
    from foldwise.scoring.metrics import metric_for
    from foldwise.splitting.split import split_rows

    gated = workspace.suite(job.name).exists() and not job.relearn
    if gated or job.is_example or is_url(job.source):
        return
    status = Path(job.source).stat()
    if status.st_size < HEAD_BYTES / 4 and time.time() - status.st_mtime > 1:
        data = prepare(read_source(job), job)
        check_names(job, data.task)
        metric_for(job.metric, len(data.labels))
        split_rows(data, job.folds, job.test_size, job.seed)
