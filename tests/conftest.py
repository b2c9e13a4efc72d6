import os
from pathlib import Path

import pytest
from hypothesis import settings

from foldwise.runtime.startup import quiet_libraries

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
for name in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
quiet_libraries()
pytest.register_assert_rewrite("support")


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """One real server for the tests that run a flow."""
    from foldwise.runtime.server import prefect_server
    from foldwise.workspace import Workspace

    with prefect_server(Workspace.at(tmp_path_factory.mktemp("prefect"))) as server:
        server.wait()
        yield server


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder as the current one."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def here(folder, prefect):
    """An empty workspace as the current folder, and a Prefect server to run flows on."""
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("FOLDWISE_TEST_DATA") or Path(__file__).parents[2] / "shared/data")
    if not (folder / "titanic.csv").exists():
        pytest.skip("the public data files are not here; FOLDWISE_TEST_DATA names their folder")
    return folder
