"""Reads a workspace's own store without MLflow, which takes long to import and needs to write."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from foldwise.runtime import processes
from foldwise.tracking import local_store
from foldwise.tracking.reader import FINGERPRINT, OWNER, StoredModel, StoredVersion
from foldwise.workspace import Workspace


class LocalReader:
    """A `Reader`. It finds the files of a workspace that was moved, and changes nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._database = local_store.database_of(workspace)
        self.uri = local_store.uri_of(self._database)
        self._stored_root = local_store.stored_root(self._database)

    def needs_tidying(self) -> bool:
        """Whether the workspace has moved, or holds runs whose process was killed."""
        owners = self._rows(
            "SELECT value FROM runs JOIN tags USING (run_uuid) "
            "WHERE status = 'RUNNING' AND key = ?",
            OWNER,
        )
        has_moved = self._stored_root != local_store.artifact_root(self.workspace)
        return has_moved or any(processes.is_abandoned(owner) for (owner,) in owners)

    def names(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT name FROM registered_models")]

    def model(self, name: str) -> StoredModel | None:
        if name not in self.names():
            return None
        aliases = self._rows(
            "SELECT alias, version FROM registered_model_aliases WHERE name = ?", name
        )
        tags = self._rows("SELECT key, value FROM registered_model_tags WHERE name = ?", name)
        return StoredModel({alias: int(number) for alias, number in aliases}, dict(tags))

    def versions(self, name: str) -> list[StoredVersion]:
        rows = self._rows(
            "SELECT version, creation_time, key, value FROM model_versions "
            "JOIN model_version_tags USING (name, version) "
            "WHERE name = ? AND current_stage != 'Deleted_Internal'",
            name,
        )
        found: dict[int, StoredVersion] = {}
        for number, created, key, value in rows:
            found.setdefault(number, StoredVersion(number, created, {})).tags[key] = value
        return list(found.values())

    def is_finished(self, run_id: str) -> bool:
        return self._rows("SELECT status FROM runs WHERE run_uuid = ?", run_id) == [("FINISHED",)]

    def last_finished(self, name: str) -> tuple[str, str] | None:
        rows = self._rows(
            "SELECT run_uuid, value FROM runs JOIN tags USING (run_uuid) "
            "JOIN experiments USING (experiment_id) WHERE experiments.name = ? AND key = ? "
            "AND status = 'FINISHED' AND runs.lifecycle_stage = 'active' "
            "ORDER BY start_time DESC LIMIT 1",
            name,
            FINGERPRINT,
        )
        return rows[0] if rows else None

    @contextmanager
    def run_file(self, run_id: str, name: str) -> Iterator[Path]:
        rows = self._rows("SELECT artifact_uri FROM runs WHERE run_uuid = ?", run_id)
        if not rows:
            raise FileNotFoundError(f"MLflow no longer has the run {run_id}")
        yield self._path(rows[0][0]) / name

    def has_model(self, model_id: str) -> bool:
        return any((folder / "MLmodel").is_file() for folder in self._model_folders(model_id))

    @contextmanager
    def model_folder(self, model_id: str) -> Iterator[Path]:
        yield self._model_folders(model_id)[0]

    def _model_folders(self, model_id: str) -> list[Path]:
        rows = self._rows(
            "SELECT artifact_location FROM logged_models "
            "WHERE model_id = ? AND lifecycle_stage = 'active'",
            model_id,
        )
        return [self._path(location) for (location,) in rows]

    def _path(self, uri: str) -> Path:
        if uri.startswith(f"{self._stored_root}/"):
            uri = local_store.artifact_root(self.workspace) + uri[len(str(self._stored_root)) :]
        return Path(url2pathname(urlsplit(uri).path))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self._database, timeout=60)) as connection:
            return connection.execute(query, values).fetchall()
