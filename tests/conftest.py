import gc
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from foldwise.runtime.startup import quiet_libraries
from foldwise.workers.nursery import ONE_THREAD

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
for name in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
quiet_libraries()
# As in a command.
os.environ |= ONE_THREAD
gc.set_threshold(200_000, 50, 100)
pytest.register_assert_rewrite("support")
pytest_plugins = ["databases"]
# These start first, so that no process is left running alone at the end.
SLOWEST = (
    *("test_format_1.py", "test_schedule.py", "test_faults.py", "test_servers.py"),
    *("test_lessons.py", "test_database.py", "test_cluster.py", "test_training.py"),
    *("test_promotion.py", "test_own_flows.py", "test_package.py", "test_dashboards.py"),
    *("test_api.py", "test_gate.py", "test_models.py", "test_own.py"),
)


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(SLOWEST)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """One real server for the tests that run a flow."""
    from foldwise.runtime.server import prefect_server
    from foldwise.workspace import Workspace

    with prefect_server(Workspace.at(tmp_path_factory.mktemp("prefect"))) as server:
        server.wait()
        home = Path(os.environ["PREFECT_HOME"])
        migrated = tmp_path_factory.mktemp("migrated", numbered=False)
        shutil.copy(home / "migrated", migrated)
        with closing(sqlite3.connect(home / "prefect.db")) as database:
            database.execute("VACUUM INTO ?", [str(migrated / "prefect.db")])
        yield server


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder as the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def empty_workspace(tmp_path_factory, prefect):
    """MLflow's and Prefect's databases, without runs. Each takes seconds to make."""
    from foldwise.tracking import local_store
    from foldwise.workspace import Workspace

    workspace = Workspace.at(tmp_path_factory.mktemp("empty"))
    local_store.prepare(workspace)
    shutil.copytree(tmp_path_factory.getbasetemp() / "migrated", workspace.private / "prefect")
    return workspace.root


@pytest.fixture
def here(folder, empty_workspace):
    """An empty workspace as the current folder, and a Prefect server to run flows on."""
    return shutil.copytree(empty_workspace, folder, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("FOLDWISE_TEST_DATA") or Path(__file__).parents[2] / "shared/data")
    if not (folder / "titanic.csv").exists():
        pytest.skip("the public data files are not here; FOLDWISE_TEST_DATA names their folder")
    return folder
