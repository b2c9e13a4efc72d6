"""The door to MLflow: the workspace's own store, or the one that MLFLOW_TRACKING_URI names."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlalchemy
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts, list_artifacts
from mlflow.entities import Run, ViewType
from mlflow.exceptions import MlflowException

from foldwise.errors import without_passwords
from foldwise.runtime import processes
from foldwise.runtime.startup import check_server
from foldwise.tracking import local_store
from foldwise.tracking.links import view_of, view_tag
from foldwise.tracking.reader import DESCRIPTION, FINGERPRINT, OWNER, StoredModel, StoredVersion
from foldwise.workspace import Workspace

_LONGEST_FOLDER = 40
_TRAINED = f"attributes.status = 'FINISHED' AND tags.`{FINGERPRINT}` != ''"
_ABOUT = (
    "Each run of this foldwise job holds the verdict and the report, and has a child run for each "
    "algorithm. Tick children and press Compare to see them side by side."
)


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


def _connect_once(uri: str) -> None:
    """MLflow would try a database ten times, and a wrong password can lock the account."""
    if uri.startswith(("postgresql", "mysql", "mssql")):
        sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()


class Store:
    """MLflow's runs and registry, and a `Reader`. Opening it marks killed processes' runs so."""

    def __init__(self, workspace: Workspace) -> None:
        check_server("MLFLOW_TRACKING_URI")
        self.workspace = workspace
        self.is_local = local_store.is_in_use(workspace)
        if self.is_local:
            self._uri = local_store.uri_of(local_store.database_of(workspace))
            local_store.prepare(workspace)
        else:
            self._uri = os.environ["MLFLOW_TRACKING_URI"]
            _connect_once(self._uri)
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
            # A digest keeps paths short, and apart where the file system ignores case.
            digest = hashlib.sha256(name.encode()).hexdigest()[:12]
            is_plain = name.isascii() and name == name.lower() and len(name) <= _LONGEST_FOLDER
            folder = f"{root}/{name if is_plain else digest}"
            tags = {"mlflow.experimentKind": "custom_model_development", DESCRIPTION: _ABOUT}
            return str(self.client.create_experiment(name, folder if self.is_local else None, tags))
        if found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)

    def runs(self, experiments: list[str], where: str = "", deleted: bool = False) -> list[Run]:
        """Newest first."""
        view = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
        return all_pages(self.client.search_runs, experiments, where, view) if experiments else []

    def names(self) -> list[str]:
        return [model.name for model in all_pages(self.client.search_registered_models)]

    def model(self, name: str) -> StoredModel | None:
        try:
            found = self.client.get_registered_model(name)
        except MlflowException as error:
            if is_absent(error) or error.error_code == "INVALID_PARAMETER_VALUE":
                return None
            raise
        return StoredModel({alias: int(one) for alias, one in found.aliases.items()}, found.tags)

    def versions(self, name: str) -> list[StoredVersion]:
        found = all_pages(self.client.search_model_versions, f"name = '{name}'")
        return [StoredVersion(int(one.version), one.creation_timestamp, one.tags) for one in found]

    def is_finished(self, run_id: str) -> bool:
        return bool(self.client.get_run(run_id).info.status == "FINISHED")

    def last_finished(self, name: str) -> tuple[str, str] | None:
        for run in self.client.search_runs([self.experiment(name)], _TRAINED, max_results=1):
            return run.info.run_id, run.data.tags[FINGERPRINT]
        return None

    def save_view(self, run: Run, metric: str) -> None:
        """Makes the run's link work."""
        info = run.info
        view = view_of(info.run_id, metric)
        self.client.set_experiment_tag(info.experiment_id, view_tag(info.run_id), view)

    def has_view(self, run: Run) -> bool:
        experiment = self.client.get_experiment(run.info.experiment_id)
        return view_tag(run.info.run_id) in experiment.tags

    def latest_runs(self) -> dict[str, Run]:
        """Each job's last training run that ended well, the newest first."""
        names = {one.experiment_id: one.name for one in self.client.search_experiments()}
        found: dict[str, Run] = {}
        for run in self.client.search_runs(list(names), _TRAINED):
            found.setdefault(names[run.info.experiment_id], run)
        return found

    def run_file(self, run_id: str, name: str) -> AbstractContextManager[Path]:
        return self._fetched(f"{self.client.get_run(run_id).info.artifact_uri}/{name}")

    def has_model(self, model_id: str) -> bool:
        try:
            # By its location: the client remembers where an id was before a workspace moved.
            location = self.client.get_logged_model(model_id).artifact_location
            return bool(list_artifacts(location, tracking_uri=self._uri))
        except MlflowException as error:
            if is_absent(error):
                return False
            raise

    def model_folder(self, model_id: str) -> AbstractContextManager[Path]:
        return self._fetched(self.client.get_logged_model(model_id).artifact_location)

    @contextmanager
    def _fetched(self, artifact_uri: str) -> Iterator[Path]:
        """An artifact as a local file or folder."""
        with TemporaryDirectory() as folder:
            yield Path(download_artifacts(artifact_uri, dst_path=folder, tracking_uri=self._uri))

    def _end_abandoned_runs(self) -> None:
        experiments = [one.experiment_id for one in self.client.search_experiments()]
        for run in self.runs(experiments, "attributes.status = 'RUNNING'"):
            if processes.is_abandoned(run.data.tags.get(OWNER, "")):
                self.client.set_terminated(run.info.run_id, "KILLED")
