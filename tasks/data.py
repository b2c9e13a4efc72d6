"""The stages from a source to test rows and folds."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from foldwise.errors import counted
from foldwise.io.sources import read_whole
from foldwise.io.table import Table
from foldwise.job import ColumnOptions, SplitOptions, checked
from foldwise.notes import progress
from foldwise.predictor.schema import Schema
from foldwise.python_jobs import job_for
from foldwise.schema import preparing
from foldwise.schema.dataset import Dataset
from foldwise.schema.typed import apply_schema
from foldwise.splitting.audit import audit
from foldwise.splitting.split import Split, split_rows
from foldwise.tasks.stage import stage
from foldwise.validation.gate import Checked, Validation, check, excused_by, first_validation
from foldwise.validation.suite import Suite


@stage("load")
def load(
    source: Any, *, unattended: bool = False, earlier: Table | None = None, **options: Any
) -> Table:
    """Reads a table's cells, without giving them types.

    Parameters
    ----------
    source : a path, a DataFrame, a database URL, or an example such as "iris".
    unattended : wait longer for a file that is still being written.
    earlier : what was read a moment ago. It is returned if the source hasn't changed since.
    options : `query`, the options for reading, and `target`, which helps to find the header.
    """
    table = read_whole(job_for(source, options), unattended, earlier)
    rows, columns = table.cells.shape
    encoding = f" ({table.encoding}{_decoded_word(table)})" if table.encoding else ""
    progress.info(
        f"Read {counted(rows, 'row')} and {counted(columns, 'column')} of {table.origin}{encoding}."
    )
    return table


def _decoded_word(table: Table) -> str:
    """Where the encoding is a guess, a word by which a wrong one is seen at once."""
    if table.options.encoding or str(table.encoding).startswith("utf"):
        return ""
    for cells in (table.cells.columns.to_series(), *(one for _, one in table.cells.items())):
        texts = cells.dropna().astype("str")
        if not (is_ascii := texts.str.isascii()).all():
            return f', as in "{texts[~is_ascii].iloc[0][:20]}"; if not, name the --encoding'
    return ""


@stage("prepare")
def prepare(
    table: Table,
    target: str | None = None,
    *,
    known: Schema | None = None,
    earlier: Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Gives each column its type and role.

    Parameters
    ----------
    target : the column to predict. Default: the one that `load` was given.
    known : the `schema` of earlier data, whose decimal marks, date orders and units are kept.
    earlier : data that was prepared with the same options. It is returned if it is this table's.
    options : `task`, `ignore`, `use`, `group` and `time`, as for `foldwise run`.
    """
    if earlier is not None and earlier.table is table:
        return earlier
    return preparing.prepare(table, checked(ColumnOptions, {"target": target, **options}), known)


@stage("validate")
def validate(
    data: Dataset, suite: str | os.PathLike[str] | None, accepted_rows: Path | None = None
) -> Checked:
    """The data, if it meets the suite. Otherwise it raises `foldwise.DataError`.

    Parameters
    ----------
    suite : the path of a job's suite, such as expectations/churn.json; None if it has none yet.
    accepted_rows : the hashes of the last accepted table, to check the added rows on their own.
    """
    validation = None
    if suite is not None:
        validation = require(data, Path(suite), data.choices.ignore, accepted_rows)
    return replace(Checked(**vars(data)), validation=validation)


def require(
    source: Dataset | Table, path: Path, ignored: Sequence[str], accepted_rows: Path | None
) -> Validation:
    """Checks prepared data, or a table too broken to prepare, and raises if it fails."""
    suite = Suite.load(path)
    cells = source.typed if isinstance(source, Dataset) else source
    validation = check(suite, cells, excused_by(ignored, suite), accepted_rows)
    if validation.failures:
        raise validation.error(path)
    progress.info(f"The data meets the {validation.checked} expectations in {path.name}.")
    return validation


@stage("split")
def split(
    data: Dataset, folds: int | Literal["loo"] = 5, test_size: float = 0.2, seed: int = 0
) -> Split:
    """Deals the rows to the test and the folds, and audits the training rows for leaks.

    The result's `data` is the data without the columns that give the target away.
    """
    options = checked(SplitOptions, {"folds": folds, "test_size": test_size, "seed": seed})
    return audit(split_rows(data, options))


@stage("accept")
def accept(
    parts: Split, suite: str | os.PathLike[str], accepted_rows: Path | None = None
) -> Validation:
    """Learns the suite from data that has met none, and remembers the table's rows.

    It comes after the audit, so that a refused table teaches nothing.
    """
    data = parts.data
    validation = data.validation if isinstance(data, Checked) else None
    if validation is None:
        learned = Suite.learn(Path(suite).stem, data)
        validation = first_validation(learned, apply_schema(data.typed, learned.schema))
        if accepted_rows:
            accepted_rows.unlink(missing_ok=True)
        learned.save(Path(suite))
        progress.info(f"Learned {validation.checked} expectations: {suite}")
    if accepted_rows:
        validation.accept(accepted_rows)
    return validation
