"""How a command ends: with one clear message and the right exit code, whatever happens."""

import gc
import io
import os
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from foldwise.cli.output import printable
from foldwise.errors import FoldwiseError, RunError, one_line, without_passwords

_STOPPED = "Stopped. The same command goes on where this one ended."
_CLEAN_UP_SECONDS = 5
_FINALISER_SECONDS = 0.05


class Stopped(BaseException):
    """Ctrl-C or SIGTERM. Unlike KeyboardInterrupt, the command-line library lets it through."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number


def _stop(number: int, _: object) -> None:
    # A second signal ends the process at once; the next command tidies up.
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, signal.SIG_DFL)
    sys.unraisablehook = _in_a_finaliser
    raise Stopped(number)


def _in_a_finaliser(ignored: "sys.UnraisableHookArgs") -> None:
    """Objects that a stop left half-built fail quietly. A stop that Python ignored comes again."""
    if isinstance(stop := ignored.exc_value, Stopped):
        signal.signal(stop.number, _stop)
        threading.Timer(_FINALISER_SECONDS, signal.raise_signal, [stop.number]).start()


def _end_soon_after_ctrl_c() -> None:
    """Windows runs no handler while the main thread waits for a task. A kill loses no work."""
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.detach())

    def watch() -> None:
        woken.recv(1)
        time.sleep(_CLEAN_UP_SECONDS)
        print(_STOPPED, file=sys.stderr, flush=True)
        os._exit(128 + signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def explain(error: Exception) -> FoldwiseError:
    if isinstance(error, FoldwiseError):
        return error
    if os.environ.get("FOLDWISE_DEBUG"):
        print(without_passwords(traceback.format_exc()), file=sys.stderr)
    if isinstance(error, MemoryError):
        return RunError("The machine ran out of memory. Use fewer rows, columns or --workers.")
    if isinstance(error, OSError):
        return RunError(f"A file can't be read or written: {one_line(error)}.")
    return RunError(
        f"Unexpected {type(error).__name__}: {one_line(error)}. "
        "This is a fault in foldwise; FOLDWISE_DEBUG=1 shows where."
    )


def _exit_code(command: Callable[[], object]) -> int:
    try:
        command()
    except SystemExit as leaving:
        return leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
    return 0


def run_command(command: Callable[[], object]) -> NoReturn:
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, a write that is cut short would pass in silence.
        sys.stdout = io.TextIOWrapper(
            io.BufferedWriter(raw), sys.stdout.encoding, line_buffering=True
        )
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a program is UTF-8; a terminal shows what it can.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, _stop)
    if sys.platform == "win32":
        _end_soon_after_ctrl_c()
    # Importing makes millions of objects, none of them garbage, and Python would scan them often.
    gc.set_threshold(200_000, 50, 100)
    code = 0
    try:
        code = _exit_code(command)
        sys.stdout.flush()  # output that is lost must not pass for a success
    except BrokenPipeError:
        code = 1
    except Exception as error:
        explained = explain(error)
        print(f"Error: {printable(without_passwords(explained.message)).strip()}", file=sys.stderr)
        code = explained.exit_code
    except BaseException as stop:
        print(_STOPPED, file=sys.stderr)
        code = 128 + getattr(stop, "number", signal.SIGTERM)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is closed by now, and unloading the libraries would take another second.
    os._exit(code)
