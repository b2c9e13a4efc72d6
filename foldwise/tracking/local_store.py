"""A workspace's own MLflow store: created whole, versioned, and mended after a move."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from foldwise.tracking.upgrading import is_outdated, upgrade
from foldwise.workspace import STORE_FORMAT, Workspace, check_format, replacing

# MLflow stores these as absolute URIs.
_LOCATIONS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def database_of(workspace: Workspace) -> Path:
    return workspace.mlruns / "mlflow.db"


def is_in_use(workspace: Workspace) -> bool:
    """Whether runs go to the workspace's own store, and not to one that the environment names."""
    named = os.environ.get("MLFLOW_TRACKING_URI")
    is_relative = named == "sqlite:///mlruns/mlflow.db" and Path.cwd() == workspace.root
    return not named or is_relative or named == uri_of(database_of(workspace))


def uri_of(database: Path) -> str:
    path = database.as_posix()
    return "sqlite:///" + "".join(quote(sign) if sign in "%?#" else sign for sign in path)


def artifact_root(workspace: Workspace) -> str:
    return (workspace.mlruns / "artifacts").as_uri()


def prepare(workspace: Workspace) -> None:
    database = database_of(workspace)
    root = artifact_root(workspace)
    if database.exists() and stored_root(database) == root and not is_outdated(database):
        return
    with workspace.lock("store"):
        if not database.exists():
            _create(database, root)
        before = stored_root(database)
        if is_outdated(database):
            upgrade(database)
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            connection.execute("CREATE TABLE IF NOT EXISTS foldwise_store (format, artifact_root)")
            for table, column in _LOCATIONS if before else []:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": f"{before}/", "new": f"{root}/"},
                )
            connection.execute("DELETE FROM foldwise_store")
            connection.execute("INSERT INTO foldwise_store VALUES (?, ?)", (STORE_FORMAT, root))


def stored_root(database: Path) -> str | None:
    """Where the artifacts were when the store was last opened."""
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        if not connection.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'foldwise_store'"
        ).fetchall():
            return None
        for version, root in connection.execute("SELECT * FROM foldwise_store").fetchall():
            check_format(version, STORE_FORMAT, str(database))
            return str(root)
    return None


def _create(database: Path, root: str) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing(database) as draft:
        SqlAlchemyStore(uri_of(draft), root).engine.dispose()


def erase_deleted(workspace: Workspace, run_ids: list[str], model_ids: list[str]) -> None:
    """MLflow only marks what is deleted; this frees the rows, as `mlflow gc` does."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    store = SqlAlchemyStore(uri_of(database_of(workspace)), artifact_root(workspace))
    for model_id in model_ids:
        store._hard_delete_logged_model(model_id)
    for run_id in run_ids:
        store._hard_delete_run(run_id)
