"""The process behind `foldwise.run`: jobs on standard input, and an answer for each."""

import json
import pickle
import sys
from contextlib import ExitStack, suppress
from typing import Any

from foldwise.actions.launch import launch
from foldwise.cli.lifetime import explain, run_command
from foldwise.cli.output import progress_shown
from foldwise.errors import without_passwords
from foldwise.runtime.companion import REPLY
from foldwise.runtime.server import KeptServer
from foldwise.runtime.startup import end_with_parent


def _answer(request: bytes, server: KeptServer) -> tuple[int, Any]:
    try:
        with progress_shown():
            job, workspace = pickle.loads(request)
            return 0, launch(job, workspace, server.at).to_json()
    except Exception as error:
        explained = explain(error)
        return explained.exit_code, without_passwords(explained.message).strip()


def _serve() -> None:
    end_with_parent()
    with ExitStack() as stack, suppress(EOFError):
        server = KeptServer(stack)
        while True:
            answer = _answer(pickle.load(sys.stdin.buffer), server)
            sys.stderr.flush()
            print(REPLY + json.dumps(answer), flush=True)


if __name__ == "__main__":
    run_command(_serve)
