"""A workspace's Prefect server, on loopback. It ends when its last user has gone."""

import asyncio
import gc
import os
import re
import sys
import threading
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn

from foldwise.runtime.server import folder_of, users_of
from foldwise.workspace import Workspace


def _end_when_unused(workspace: Workspace, folder: Path) -> None:
    while True:
        time.sleep(0.1)
        with suppress(OSError):
            if users_of(folder):
                continue
            if folder.exists():
                with workspace.lock("prefect"):
                    if users_of(folder):
                        continue
                    (folder / "server.json").unlink(missing_ok=True)
        # Users wait until their records are stored, and SQLite needs no goodbye.
        os._exit(0)


def _migrate(workspace: Workspace, home: Path) -> None:
    from prefect.server.database import provide_database_interface

    async def create() -> None:
        database = provide_database_interface()
        await database.create_db()
        await (await database.engine()).dispose()

    marker = home / "migrated"
    with workspace.lock("prefect-database"):
        if not marker.exists():  # an earlier first start was cut short
            for file in home.glob("prefect.db*"):
                file.unlink()
        elif marker.read_text() == version("prefect") and (home / "prefect.db").exists():
            return
        asyncio.run(create())
        marker.write_text(version("prefect"))


def main(root: str, kind: str, port: str) -> None:
    gc.set_threshold(200_000, 50, 100)  # importing makes many objects, and no garbage
    workspace = Workspace(Path(root))
    address = f"http://127.0.0.1:{port}"
    folder = folder_of(workspace, kind)
    threading.Thread(target=_end_when_unused, args=(workspace, folder), daemon=True).start()
    for name in [name for name in os.environ if re.match("(?i)PREFECT_.*DATABASE_", name)]:
        del os.environ[name]  # the user's own database must never be migrated
    os.environ |= {
        "PREFECT_PROFILES_PATH": str(folder / "profiles.toml"),
        "PREFECT_API_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": str(kind == "ui"),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": str(kind == "ui"),
        # By default, each change of a task's state is a transaction of its own.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        # Prefect rounds this down, and spins on 0.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(folder / "static"),
        "PREFECT_API_URL": f"{address}/api",
    }
    _migrate(workspace, folder.parent)
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=kind != "ui")
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
