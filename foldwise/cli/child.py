"""The process behind `foldwise.run`: a job on standard input, the result or error in a file."""

import json
import pickle
import sys
from pathlib import Path

from foldwise.actions.launch import launch
from foldwise.cli.lifetime import explain, run_command
from foldwise.cli.output import progress_shown
from foldwise.errors import without_passwords
from foldwise.runtime.startup import end_with_parent


def _answer(reply: Path) -> None:
    request = sys.stdin.buffer.read()
    end_with_parent()
    try:
        with progress_shown():
            job, workspace = pickle.loads(request)
            result = launch(job, workspace)
    except Exception as error:
        explained = explain(error)
        reply.write_text(json.dumps(without_passwords(str(explained)).strip()))
        sys.exit(explained.exit_code)
    reply.write_text(json.dumps(result.to_json()))


if __name__ == "__main__":
    run_command(lambda: _answer(Path(sys.argv[1])))
