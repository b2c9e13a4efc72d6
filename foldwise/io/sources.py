"""Reads a job's table, whatever holds it: a file, a query, a DataFrame or an example."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.reading import read_file
from foldwise.io.settling import read_settled, stamp_of
from foldwise.io.table import Table, from_frame
from foldwise.job import FRAME, Job, ReadOptions
from foldwise.places import is_url, missing_file


def read_source(job: Job, head: bool = False) -> Table:
    """The job's table; with `head`, only as much of a long text file as shows its columns."""
    options = ReadOptions(**job.options(ReadOptions))
    target = job.target
    if not job.data:
        raise InputError(
            'The key "data" is missing: the job can predict, but has nothing to train on.'
        )
    if job.query and not is_url(job.source):
        raise InputError("--query needs a database URL, such as sqlite:///shop.db, as the source.")
    if job.file:
        table = _file(job.file, options, target, head)
    elif job.frame is not None:
        table = _frame(job)
    elif job.is_example:
        table = _example(job.data)
        target = target or "target"
    else:
        from foldwise.io.database import read_query

        table = read_query(job.source, job.query)
    return replace(table, options=options, target=target)


def read_whole(job: Job, unattended: bool = False, earlier: Table | None = None) -> Table:
    """The table, once its file is no longer written. `earlier` serves if it is still true."""

    def read() -> Table:
        stamp = stamp_of(job.file) if job.file and job.file.is_file() else None
        if earlier and earlier.is_whole and earlier.stamp == stamp:
            return earlier
        return read_source(job)

    return read_settled(job.file, read, unattended) if job.file else read()


def _file(path: Path, options: ReadOptions, target: str | None, head: bool) -> Table:
    if not path.is_file():
        raise missing_file(path)
    stamp = stamp_of(path)
    known = [target] if target and target not in ("first", "last") else []
    return replace(read_file(path, options, known, head), stamp=stamp)


def _frame(job: Job) -> Table:
    """An index is left out, unless an option names it."""
    frame: pd.DataFrame = job.frame
    named = (job.target, job.group, job.time)
    if levels := [name for name in frame.index.names if name and name in named]:
        frame = frame.reset_index([name for name in levels if name not in frame])
    return from_frame(frame.infer_objects(), FRAME)


def _example(name: str) -> Table:
    from sklearn import datasets

    loader = getattr(datasets, "load_breast_cancer" if name == "cancer" else f"load_{name}")
    bunch = loader(as_frame=True, **({"scaled": False} if name == "diabetes" else {}))
    if "target_names" in bunch:
        bunch.frame["target"] = bunch.target_names[bunch.target]
    return from_frame(bunch.frame, name)
