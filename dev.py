"""Installs foldwise into .venv, and runs the demo or every check: python dev.py demo|test|lowest

Any Python from 3.9 can run this. Where that one doesn't suit foldwise, uv finds or fetches another.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
TOOLS = ROOT / ".tools"
UV = TOOLS / SCRIPTS / "uv"
TEST_PROCESSES = 3  # on two cores too, since some tests wait for a clock or a server


def run(*command: object) -> None:
    # Without compiled bytecode, every start takes twice as long.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    if code := subprocess.call(list(map(str, command)), cwd=ROOT, env=environment):
        sys.exit(code)


def installed(folder: str, *requirements: str) -> Path:
    """The folder of the programs of an environment that holds the requirements."""
    if not any(UV.parent.glob("uv*")):
        run(sys.executable, "-m", "venv", TOOLS)
        run(TOOLS / SCRIPTS / "python", "-m", "pip", "install", "--quiet", "uv")
    environment = ROOT / folder
    if not (environment / SCRIPTS).exists():
        run(UV, "venv", "--quiet", environment)
    run(UV, "pip", "install", "--quiet", "--python", environment, *requirements)
    return environment / SCRIPTS


def demo() -> None:
    print("Installing into .venv. The first time takes a minute or two.", flush=True)
    programs = installed(".venv", "--editable", ".")
    run(programs / "foldwise", "run", "data/spam.toml")


def test() -> None:
    programs = installed(".venv", "--editable", ".[dask,postgres]", "--group", "dev")
    run(programs / "ruff", "check", ".")
    run(programs / "ruff", "format", "--check", ".")
    run(programs / "mypy", "-p", "foldwise")
    run(programs / "lint-imports")
    run(programs / "pytest", "-n", TEST_PROCESSES, *sys.argv[2:])


def lowest() -> None:
    """The tests, with the oldest release of each library that pyproject.toml allows."""
    installed(".tools/lowest", "--editable", ".[dask,postgres]", "--resolution", "lowest-direct")
    programs = installed(".tools/lowest", "--group", "dev")
    run(programs / "pytest", "-n", TEST_PROCESSES, *sys.argv[2:])


if __name__ == "__main__":
    commands = {command.__name__: command for command in (demo, test, lowest)}
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]]()
