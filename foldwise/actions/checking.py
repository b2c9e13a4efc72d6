"""Checks any batch against a job's suite, however small, with or without its target."""

import os
from pathlib import Path

from foldwise.errors import InputError
from foldwise.job import ReadOptions
from foldwise.schema.batch import read_batch
from foldwise.validation.gate import Validation, check
from foldwise.validation.suite import Suite
from foldwise.workspace import Workspace


def check_file(name: str, file: Path, workspace: Workspace, options: ReadOptions) -> Validation:
    suite = _suite(name, workspace)
    table = read_batch(file, suite.schema, options)
    if table.cells.empty:
        raise InputError(f"{table.origin} has no rows to check.")
    target = suite.schema.target.name
    cells = table.cells.get(table.lookup(target))
    unlabelled = cells is None or (cells.isna() | (cells.astype("str").str.strip() == "")).all()
    return check(suite, table, excused=[target] if unlabelled else [])


def _suite(name: str, workspace: Workspace) -> Suite:
    """The workspace's own, or with a shared server, the one that the champion's run met."""
    path = workspace.suite(name)
    if path.exists() or not os.environ.get("MLFLOW_TRACKING_URI"):
        return Suite.load(path)
    from foldwise.predicting.batch import suite_of
    from foldwise.tracking.registry import open_registry

    with open_registry(workspace, name) as registry:
        return suite_of(registry, registry.get(None))
