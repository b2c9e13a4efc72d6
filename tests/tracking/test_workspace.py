import shutil
from pathlib import Path

import sqlalchemy
from alembic import command
from mlflow.store.db.utils import _get_alembic_config
from mlflow.store.tracking.dbmodels.initial_models import Base as InitialBase
from support import (
    amounts,
    cli,
    run,
    save,
)

from foldwise.tracking import local_store, upgrading
from foldwise.tracking.recording import batch_run
from foldwise.tracking.store import Store
from foldwise.workspace import Workspace

QUICK = ("--target", "y", "--name", "job", "--algorithms", "ridge")


def test_a_copied_or_moved_workspace_writes_only_inside_itself(here):
    table = save(amounts())
    run(table, *QUICK, "--workspace", "first")
    answers = cli("predict", "job", table, "--workspace", "first").out
    shutil.copytree("first", "a copy")
    before = {file: file.stat().st_mtime_ns for file in Path("first").rglob("*")}
    assert "a copy" in run(table, *QUICK, "--workspace", "a copy")["report"]
    assert run(table, *QUICK, "--workspace", "a copy", "--force")["version"] == 2
    assert cli("prune", "job", "--keep", 1, "--workspace", "a copy").code == 0
    assert {file: file.stat().st_mtime_ns for file in Path("first").rglob("*")} == before
    Path("first").rename("moved")
    moved = cli("predict", "job", table, "--workspace", "moved")
    assert moved.out == answers, moved.err
    assert not Path("first").exists()


def test_a_store_of_an_older_mlflow_is_backed_up_and_upgraded(folder):
    workspace = Workspace.at(folder)
    database = local_store.database_of(workspace)
    database.parent.mkdir()
    older = upgrading._revisions()[3]
    engine = sqlalchemy.create_engine(local_store.uri_of(database))
    InitialBase.metadata.create_all(engine)
    command.upgrade(_get_alembic_config(str(engine.url)), older)
    store = Store(workspace)
    with batch_run(store, "很长的名字" * 16) as run:
        run.log_text("a.txt", "kept")
    assert upgrading._revision(folder / "mlruns" / f"mlflow-{older}.db") == older
