"""Names a full disk as the cause, whatever error it led to."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldwise.errors import DataError, InputError, RunError

_FULL_BYTES = 4_000_000
_SIGNS = ("No space left", "disk is full", "not enough space", "quota exceeded")


class DiskFullError(RunError):
    """There is no room to write."""


@contextmanager
def full_disk_named(folder: Path) -> Iterator[None]:
    """Refuses to start on a full disk, and explains a failure that one caused."""
    if min(map(_free, _places(folder))) < _FULL_BYTES:
        raise _error(folder)
    try:
        yield
    except (InputError, DataError, DiskFullError):
        raise
    except Exception as error:
        is_told = any(sign in str(error) for sign in _SIGNS) and not str(error).startswith(
            "Can't write"
        )
        if is_told or min(map(_free, _places(folder))) < _FULL_BYTES:
            raise _error(folder) from None
        raise


def _places(folder: Path) -> list[Path]:
    existing = next(one for one in (folder, *folder.parents) if one.exists())
    with suppress(OSError):  # raised where no temporary folder has room
        return [existing, Path(tempfile.gettempdir())]
    return [existing]


def _free(place: Path) -> int:
    return shutil.disk_usage(place).free


def _error(folder: Path) -> DiskFullError:
    place = min(_places(folder), key=_free)
    return DiskFullError(
        f"The disk that holds {place} is full ({_free(place) / 1e6:,.0f} MB are free). Make room, "
        "for one with foldwise prune, and run the command again; the champion is kept."
    )
