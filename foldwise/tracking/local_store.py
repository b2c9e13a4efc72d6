"""A workspace's own MLflow store: created whole, versioned, and mended after a move."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from urllib.parse import quote

from foldwise.errors import InputError
from foldwise.notes import progress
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
    if database.exists() and stored_root(database) == root and not _is_outdated(database):
        return
    with workspace.lock("store"):
        if not database.exists():
            _create(database, root)
        before = stored_root(database)
        if _is_outdated(database):
            _upgrade(database)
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


def _revision(database: Path) -> str:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return str(connection.execute("SELECT version_num FROM alembic_version").fetchone()[0])


@cache
def _revisions() -> list[str]:
    """Those of the installed MLflow's schema, the newest first."""
    from alembic.script import ScriptDirectory
    from mlflow.store.db.utils import _get_alembic_config

    scripts = ScriptDirectory.from_config(_get_alembic_config(""))
    return [script.revision for script in scripts.walk_revisions()]


def _is_outdated(database: Path) -> bool:
    revision = _revision(database)
    if revision not in _revisions():
        raise InputError(f"{database} was written by a newer MLflow. Upgrade MLflow.")
    return revision != _revisions()[0]


def _upgrade(database: Path) -> None:
    """Keeps a copy of the old store. The new one takes its place only once it is whole."""
    from mlflow.store.db.utils import _upgrade_db
    from sqlalchemy import create_engine

    backup = database.with_name(f"mlflow-{_revision(database)}.db")
    with (
        replacing(backup) as draft,
        closing(sqlite3.connect(database, timeout=60)) as source,
        closing(sqlite3.connect(draft)) as copy,
    ):
        source.backup(copy)
    with replacing(database) as draft:
        shutil.copyfile(backup, draft)
        engine = create_engine(uri_of(draft))
        _upgrade_db(engine)
        engine.dispose()
    progress.info(f"Upgraded the store for this MLflow. The old one is kept as {backup}.")


def erase_deleted(workspace: Workspace, run_ids: list[str], model_ids: list[str]) -> None:
    """MLflow only marks what is deleted; this frees the rows, as `mlflow gc` does."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    store = SqlAlchemyStore(uri_of(database_of(workspace)), artifact_root(workspace))
    for model_id in model_ids:
        store._hard_delete_logged_model(model_id)
    for run_id in run_ids:
        store._hard_delete_run(run_id)
