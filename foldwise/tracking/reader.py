"""What commands read from a store. `LocalReader` and `Store` each answer it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from foldwise.errors import RunError, one_line
from foldwise.workspace import Workspace

DESCRIPTION = "mlflow.note.content"
FINGERPRINT = "foldwise.fingerprint"
OWNER = "foldwise.owner"
PARENT = "mlflow.parentRunId"
_STORE_LIBRARIES = ("mlflow", "sqlalchemy", "sqlite3", "alembic")


@dataclass(frozen=True)
class StoredModel:
    """A registered model."""

    aliases: dict[str, int]
    tags: dict[str, str]


@dataclass(frozen=True)
class StoredVersion:
    number: int
    created: int  # in milliseconds since 1970
    tags: dict[str, str]


class Reader(Protocol):
    @property
    def workspace(self) -> Workspace: ...

    @property
    def uri(self) -> str: ...

    def names(self) -> list[str]:
        """Those of the registered models."""

    def model(self, name: str) -> StoredModel | None: ...

    def versions(self, name: str) -> list[StoredVersion]: ...

    def is_finished(self, run_id: str) -> bool: ...

    def last_finished(self, name: str) -> tuple[str, str] | None:
        """The id and the fingerprint of the job's latest training run that ended well."""

    def run_file(self, run_id: str, name: str) -> AbstractContextManager[Path]:
        """A file of a run, to read."""

    def has_model(self, model_id: str) -> bool:
        """Whether a logged model is still there."""

    def model_folder(self, model_id: str) -> AbstractContextManager[Path]:
        """The files of a logged model that is still there, to read."""


def is_store_error(error: BaseException) -> bool:
    return type(error).__module__.partition(".")[0] in _STORE_LIBRARIES


@contextmanager
def explained() -> Iterator[None]:
    """The store's and the disk's failures as one clear error."""
    try:
        yield
    except BrokenPipeError:
        raise
    except Exception as error:
        if not (is_store_error(error) or isinstance(error, OSError)):
            raise
        cause: Any = getattr(error, "orig", None) or error
        what = (
            "MLflow's store failed" if is_store_error(error) else "A file can't be read or written"
        )
        raise RunError(
            f"{what}: {one_line(cause)}. Once that is mended, run the command again; "
            "finished work and the champion are kept."
        ) from None
