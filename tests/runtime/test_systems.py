"""What differs on Windows and macOS, as far as it can be tried anywhere."""

import sys
from pathlib import Path

import psutil
import pytest
from support import cli

from foldwise.cli.output import command
from foldwise.errors import InputError, one_line
from foldwise.runtime import processes
from foldwise.workspace import Workspace


def test_a_printed_command_is_quoted_for_the_systems_shell(monkeypatch):
    words = ("predict", "job", "my rows.csv")
    assert command(*words, workspace=Path()) == "foldwise predict job 'my rows.csv'"
    monkeypatch.setattr(sys, "platform", "win32")
    assert command(*words, workspace=Path()) == 'foldwise predict job "my rows.csv"'


def test_a_path_past_the_limit_of_windows_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert "too long" in one_line(FileNotFoundError(2, "Not found", "C:\\" + "a" * 260))
    assert "too long" not in one_line(FileNotFoundError(2, "Not found", "C:\\a"))


def test_a_process_stays_alive_when_the_clock_is_set(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    token = processes.token_of()
    booted = psutil.boot_time()
    monkeypatch.setattr(psutil, "boot_time", lambda: booted + 3600)
    assert processes.is_alive(token)


def test_two_jobs_never_share_a_suite_where_case_does_not_count(tmp_path, monkeypatch):
    workspace = Workspace.at(tmp_path)
    workspace.suite("churn").parent.mkdir()
    workspace.suite("churn").touch()
    monkeypatch.setattr(Path, "exists", lambda _: True)
    assert workspace.suite("churn").name == "churn.json"
    with pytest.raises(InputError, match='"churn" is here already'):
        workspace.suite("Churn")


def test_a_dotenv_from_powershell_is_named(folder):
    Path(".env").write_text("A=1", "utf-16")
    reply = cli("run", "iris")
    assert reply.code == 2 and ".env, which is not UTF-8" in reply.err
