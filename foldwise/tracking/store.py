"""The door to MLflow: the workspace's own store, or the one that MLFLOW_TRACKING_URI names."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from foldwise.errors import InputError, RunError, one_line, without_passwords
from foldwise.runtime import processes
from foldwise.runtime.startup import check_server
from foldwise.tracking import local_store
from foldwise.workspace import Workspace

OWNER = "foldwise.owner"
PARENT = "mlflow.parentRunId"
STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error)


def is_absent(error: MlflowException) -> bool:
    return bool(error.error_code == "RESOURCE_DOES_NOT_EXIST")


def all_pages(search: Callable[..., Any], *arguments: Any) -> list[Any]:
    """Every result of one of MLflow's searches."""
    page = search(*arguments)
    found = list(page)
    while page.token:
        page = search(*arguments, page_token=page.token)
        found += page
    return found


class Store:
    """MLflow's runs and registry. Opening it marks the runs of killed processes as killed."""

    def __init__(self, workspace: Workspace) -> None:
        check_server("MLFLOW_TRACKING_URI")
        own = local_store.uri_of(local_store.database_of(workspace))
        self.workspace = workspace
        self._uri = os.environ.get("MLFLOW_TRACKING_URI") or own
        is_relative = self._uri == "sqlite:///mlruns/mlflow.db" and Path.cwd() == workspace.root
        self.is_local = self._uri == own or is_relative
        if self.is_local:
            self._uri = own
            local_store.prepare(workspace)
        self.client = MlflowClient(self._uri, self._uri)
        self._end_abandoned_runs()

    @property
    def uri(self) -> str:
        return without_passwords(self._uri)

    def experiment(self, name: str) -> str:
        """The job's experiment, made or restored if need be."""
        found = self.client.get_experiment_by_name(name)
        if found is None:
            root = local_store.artifact_root(self.workspace)
            folder = f"{root}/{name.encode().hex() if not name.isascii() else name}"
            kind = {"mlflow.experimentKind": "custom_model_development"}
            return str(self.client.create_experiment(name, folder if self.is_local else None, kind))
        if found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)

    def runs(self, experiments: list[str], where: str = "", deleted: bool = False) -> list[Run]:
        """Newest first."""
        view = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        return all_pages(self.client.search_runs, experiments, where, view) if experiments else []

    @contextmanager
    def fetched(self, artifact_uri: str) -> Iterator[Path]:
        """An artifact as a local file or folder."""
        with TemporaryDirectory() as folder:
            yield Path(download_artifacts(artifact_uri, dst_path=folder, tracking_uri=self._uri))

    def _end_abandoned_runs(self) -> None:
        experiments = [one.experiment_id for one in self.client.search_experiments()]
        for run in self.runs(experiments, "attributes.status = 'RUNNING'"):
            if processes.is_abandoned(run.data.tags.get(OWNER, "")):
                self.client.set_terminated(run.info.run_id, "KILLED")


def open_store(workspace: Workspace) -> Store:
    """For commands that only make sense after a run, and must not create a store."""
    if not (os.environ.get("MLFLOW_TRACKING_URI") or local_store.database_of(workspace).exists()):
        raise InputError(
            f"Nothing has been trained in {workspace.root}. Use foldwise run first, "
            "or name another --workspace."
        )
    return Store(workspace)


@contextmanager
def explained() -> Iterator[None]:
    """The store's and the disk's failures as one clear error."""
    try:
        yield
    except (*STORE_ERRORS, OSError) as error:
        cause: Any = getattr(error, "orig", None) or error
        what = (
            "A file can't be read or written"
            if isinstance(error, OSError)
            else "MLflow's store failed"
        )
        raise RunError(
            f"{what}: {one_line(cause)}. Once that is mended, run the command again; "
            "finished work and the champion are kept."
        ) from None
