"""How a process of ours sets itself up. None of this runs in a Python caller's process."""

import logging
import os
import signal
import threading
import time
import warnings
from pathlib import Path

from foldwise.errors import InputError, RunError, without_passwords
from foldwise.runtime import processes

PARENT = "FOLDWISE_PARENT"
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # About a minute of retries in all, where MLflow's own default is four.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "5",
}
_DEFAULTS = {
    **MLFLOW_DEFAULTS,
    "DO_NOT_TRACK": "1",
    "MLFLOW_CONFIGURE_LOGGING": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_HANDLERS_DEBUG_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "foldwise",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_LOGGING_TO_API_BATCH_INTERVAL": "1",
}


def quiet_libraries() -> None:
    """No telemetry and no log noise. It must come before the libraries are imported."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    warnings.simplefilter("ignore")
    logging.lastResort = logging.NullHandler()
    for name in ("mlflow", "alembic", "distributed", "great_expectations", "matplotlib"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    own = logging.getLogger("foldwise")
    own.setLevel(min(own.level or logging.INFO, logging.INFO))


def end_with_parent() -> None:
    """A run must not outlive the `foldwise schedule` or the Python program that started it."""

    def watch(parent: str) -> None:
        while processes.is_alive(parent):
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(5)
        os._exit(1)

    if parent := os.environ.pop(PARENT, None):
        threading.Thread(target=watch, args=(parent,), daemon=True).start()


def check_server(variable: str) -> None:
    """The clients would retry for minutes."""
    url = os.environ.get(variable, "")
    if url.startswith("http") and not processes.answers(url):
        raise RunError(
            f"No server answers at {without_passwords(url)}, which {variable} names. "
            f"Start it, or unset {variable} to work in this workspace alone."
        )


def check_dotenv() -> None:
    """Prefect reads this file as it is imported, and has no switch against that."""
    file = Path(".env").absolute()
    try:
        if file.is_file():
            file.read_text("utf-8")
    except UnicodeError:
        raise InputError(
            f"Prefect reads {file}, which is not UTF-8 (PowerShell's > writes UTF-16). "
            "Save it as UTF-8, or run foldwise from another folder."
        ) from None
