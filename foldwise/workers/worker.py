"""A local worker: reads calls from standard input, writes results to standard output."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from functools import lru_cache
from typing import Any

from foldwise.errors import one_line
from foldwise.workers.work import Failure


def _listen(inbox: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then a fit must not run on."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not corrupt the results
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    # The slow imports happen now, while the parent is still starting.
    import joblib

    import foldwise.search.fitting  # noqa: F401

    gc.freeze()  # the libraries' objects need no further looks

    @lru_cache(maxsize=4)
    def shared(path: str) -> Any:
        return joblib.load(path, mmap_mode="c")

    while True:
        message = inbox.get()
        try:
            function, paths, arguments = pickle.loads(message)
            result = pickle.dumps(function(*map(shared, paths), *arguments))
        except Exception as error:
            result = pickle.dumps(Failure(one_line(error)))
        pickle.dump(result, results)
        results.flush()


if __name__ == "__main__":
    main()
