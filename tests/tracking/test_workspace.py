import shutil
from pathlib import Path

from support import (
    amounts,
    cli,
    run,
    save,
)

QUICK = ("--target", "y", "--name", "job", "--algorithms", "ridge")


def test_a_copied_or_moved_workspace_writes_only_inside_itself(here):
    table = save(amounts())
    run(table, *QUICK, "--workspace", "first")
    answers = cli("predict", "job", table, "--workspace", "first").out
    shutil.copytree("first", "a copy")
    before = {file: file.stat().st_mtime_ns for file in Path("first").rglob("*")}
    assert "a copy" in run(table, *QUICK, "--workspace", "a copy")["report"]
    assert run(table, *QUICK, "--workspace", "a copy", "--force")["version"] == 2
    assert cli("prune", "job", "--keep", 1, "--workspace", "a copy").code == 0
    assert {file: file.stat().st_mtime_ns for file in Path("first").rglob("*")} == before
    Path("first").rename("moved")
    assert cli("predict", "job", table, "--workspace", "moved").out == answers
    assert not Path("first").exists()
