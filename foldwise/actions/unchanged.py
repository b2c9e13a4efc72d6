"""Answers a run that would change nothing, before any server starts."""

from dataclasses import dataclass

from foldwise.errors import InputError
from foldwise.io.sources import read_whole
from foldwise.io.table import Table
from foldwise.job import Job
from foldwise.result import Result
from foldwise.schema.dataset import Dataset
from foldwise.schema.preparing import prepare
from foldwise.tracking.previous import fingerprint_of, previous_result
from foldwise.tracking.reader import explained
from foldwise.tracking.registry import Registry, reader_of
from foldwise.validation.gate import check, excused_by
from foldwise.validation.suite import Suite
from foldwise.workspace import Workspace


@dataclass(frozen=True)
class Look:
    """The last result if nothing has changed, and what was read to find that out."""

    table: Table
    data: Dataset | None = None
    result: Result | None = None


def look_for_changes(job: Job, workspace: Workspace, head: Table) -> Look:
    """For a job that has a suite. Whatever is wrong with the data is left for the flow to tell."""
    suite = Suite.load(workspace.suite(job.name))
    table = read_whole(job, earlier=head)
    try:
        data = prepare(table, job, suite.schema)
    except InputError:
        return Look(table)
    with explained():
        reader = reader_of(workspace)
        fingerprint = fingerprint_of(job, data.digest(), _own_digests(job))
        result = previous_result(Registry(reader, job.name), fingerprint) if reader else None
    if result is None:
        return Look(table, data)
    # The suite may have been edited since.
    excused = excused_by(data.choices.ignore, suite)
    validation = check(suite, data.typed, excused, workspace.accepted_rows(job.name), screened=True)
    return Look(table, data, None if validation.failures else result)


def _own_digests(job: Job) -> list[str]:
    if not (job.estimators or job.modules):
        return []
    from foldwise.algorithms import algorithms_for

    return [one.digest for one in algorithms_for(job, None) if one.is_own]
