"""Finds a wrong path, column or option before any server is needed."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from foldwise.errors import InputError, suggestion
from foldwise.job import Job
from foldwise.places import missing_file
from foldwise.workspace import Workspace

# Each import waits until the quicker checks have passed.
if TYPE_CHECKING:
    from foldwise.io.table import Table
    from foldwise.schema.dataset import Dataset

_MOST_SPLIT_ROWS = 50_000  # more take long enough to be worth splitting only once
_SETTLED_SECONDS = 1


def check_job(job: Job, workspace: Workspace) -> Table:
    """Finds the options' columns in the table, and returns it; of a long file, only its head."""
    if job.data and job.file and not job.file.is_file():
        raise missing_file(job.file)
    from foldwise.io.sources import read_source
    from foldwise.schema.choices import choices_of

    table = read_source(job, head=True)
    try:
        choices_of(table, job)
    except InputError:
        if not _gate_will_tell(job, workspace, table):
            raise
    return table


def check_options(job: Job) -> None:
    """Refuses an algorithm, grid key or metric that doesn't exist."""
    from foldwise.algorithms import algorithms_for
    from foldwise.scoring.metrics import METRIC_NAMES

    algorithms_for(job, job.task)
    if job.metric and job.metric not in METRIC_NAMES:
        raise InputError(f'No metric "{job.metric}". {suggestion(job.metric, METRIC_NAMES)}')


def check_batch(job: Job) -> None:
    """Refuses a [predict] section that could never be written."""
    from foldwise.predicting.destination import Destination

    Destination.of(job.batch(), date.today())


def _gate_will_tell(job: Job, workspace: Workspace, table: Table) -> bool:
    """Whether a column that the job's suite expects is missing from the data, not misspelt."""
    path = workspace.suite_in_force(job.name, job.relearn)
    if path is None:
        return False
    from foldwise.validation.suite import Suite

    return not all(table.lookup(column.name) for column in Suite.load(path).schema.columns)


def check_data(job: Job, workspace: Workspace, table: Table) -> Dataset | None:
    """Types a job's first table while the server boots, to find what else makes it unusable."""
    from foldwise.algorithms import algorithms_for
    from foldwise.evaluation.objective import metric_of
    from foldwise.io.settling import age_of
    from foldwise.schema.preparing import prepare
    from foldwise.splitting.split import split_rows

    may_grow = table.stamp is not None and age_of(table.stamp) < _SETTLED_SECONDS
    if may_grow or not table.is_whole or workspace.suite_in_force(job.name, job.relearn):
        return None
    data = prepare(table, job)
    algorithms_for(job, data.task)
    metric_of(data, job.metric, job.positive, job.miss_cost)
    if len(data.y) <= _MOST_SPLIT_ROWS:
        split_rows(data, job)
    return data
