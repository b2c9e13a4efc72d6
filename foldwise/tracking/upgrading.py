"""Brings a workspace's store up to the installed MLflow's schema."""

import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from foldwise.errors import InputError
from foldwise.notes import progress
from foldwise.workspace import replacing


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


def is_outdated(database: Path) -> bool:
    revision = _revision(database)
    if revision not in _revisions():
        raise InputError(f"{database} was written by a newer MLflow. Upgrade MLflow.")
    return revision != _revisions()[0]


def upgrade(database: Path) -> None:
    """Keeps a copy of the old store. The new one takes its place only once it is whole."""
    from mlflow.store.db.utils import _upgrade_db
    from sqlalchemy import URL, create_engine

    backup = database.with_name(f"mlflow-{_revision(database)}.db")
    with (
        replacing(backup) as draft,
        closing(sqlite3.connect(database, timeout=60)) as source,
        closing(sqlite3.connect(draft)) as copy,
    ):
        source.backup(copy)
    with replacing(database) as draft:
        shutil.copyfile(backup, draft)
        engine = create_engine(URL.create("sqlite", database=str(draft)))
        _upgrade_db(engine)
        engine.dispose()
    progress.info(f"Upgraded the store for this MLflow. The old one is kept as {backup}.")
