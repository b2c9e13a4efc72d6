"""A local worker: reads calls from one pipe, and writes results to another.

With a socket's descriptor as its argument, it is instead the nursery, which has imported all that
a worker needs and forks one for each pair of pipes that it is sent.
"""

import gc
import os
import pickle
import queue
import signal
import socket
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from typing import IO, Any

from foldwise.errors import one_line
from foldwise.workers.work import Failure


def _listen(calls: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then a fit must not run on."""
    try:
        while True:
            inbox.put(pickle.load(calls))
    finally:
        os._exit(0)


def _work(calls: IO[bytes], results: IO[bytes]) -> None:
    import joblib

    @lru_cache(maxsize=4)  # two folds; a mapped file holds its memory
    def shared(path: str) -> Any:
        return joblib.load(path, mmap_mode="c")

    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls, inbox), daemon=True).start()
    while True:
        message = inbox.get()
        try:
            function, paths, arguments = pickle.loads(message)
            result = pickle.dumps(function(*map(shared, paths), *arguments))
        except Exception as error:
            result = pickle.dumps(Failure(one_line(error)))
        pickle.dump(result, results)
        results.flush()


def _fork_on_request(channel: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system then buries the dead
    while pipes := socket.recv_fds(channel, 1, 2)[1]:
        if (pid := os.fork()) == 0:
            try:
                channel.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _work(os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
            finally:
                os._exit(1)
        for pipe in pipes:
            os.close(pipe)
        channel.sendall(pid.to_bytes(8))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt the results
    gc.disable()
    # No thread may read the pipe yet: on Windows, that hangs the import of SciPy.
    import foldwise.algorithms
    import foldwise.search.fitting  # noqa: F401

    with suppress(ImportError, OSError):
        import lightgbm  # noqa: F401
    gc.freeze()  # the libraries' objects need no further looks
    gc.enable()
    if sys.argv[1:]:
        _fork_on_request(socket.socket(fileno=int(sys.argv[1])))
        os._exit(0)
    _work(sys.stdin.buffer, results)


if __name__ == "__main__":
    main()
