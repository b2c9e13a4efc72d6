import subprocess
import sys

import pytest

PROGRAM = """
import signal, time
from foldwise.cli.lifetime import run_command

class StoppedWhileBuilt:
    def __init__(self):
        signal.raise_signal(signal.SIGTERM)
        self.pipe = []

    def __del__(self):
        self.pipe.clear()

class StoppedWhileTidied:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def command():
    {}()
    for _ in range(1000):
        time.sleep(0.01)

run_command(command)
"""


@pytest.mark.parametrize("kind", ["StoppedWhileBuilt", "StoppedWhileTidied"])
def test_a_stop_at_an_awkward_moment_ends_the_command_without_a_traceback(kind):
    command = [sys.executable, "-c", PROGRAM.format(kind)]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.stderr == "Stopped. The same command goes on where this one ended.\n"
    assert ended.returncode == 143
