"""A real PostgreSQL, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy
from support import (
    background,
    customers,
    eventually,
)

from foldwise.runtime import processes

PASSWORD = "tr0ub4dor@Pa55/word"
POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


@pytest.fixture(scope="module")
def postgres():
    """A function from a database's name to its URL."""
    if POSTGRES is None:
        pytest.skip("Debian's postgresql is not installed")
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    user, port = ({"user": "postgres"} if os.geteuid() == 0 else {}), processes.free_port()
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        (folder := Path(name)).joinpath("password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "postgres")
        setup = [
            "-D",
            folder / "data",
            "-U",
            "team",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(
            [POSTGRES / "initdb", *setup, "--pwfile", folder / "password"],
            check=True,
            cwd=folder,
            **user,
        )
        options = ("-D", folder / "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F")
        stack.enter_context(
            background(POSTGRES / "postgres", *options, log=folder / "log", cwd=folder, **user)
        )
        eventually(lambda: "ready to accept" in (folder / "log").read_text())

        def url(database, password=PASSWORD):
            return f"postgresql://team:{quote(password, safe='')}@127.0.0.1:{port}/{database}"

        with engine(url("postgres")).connect() as connection:
            connection.exec_driver_sql("CREATE DATABASE mlflow")
            connection.exec_driver_sql("CREATE SEQUENCE counter")
            customers(600).to_sql("people", connection, index=False)
        yield url


def engine(url):
    url = url.replace("postgresql:", "postgresql+psycopg:")
    return sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
