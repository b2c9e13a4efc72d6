"""The wheel, installed outside the checkout, and the README's own commands."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from support import BIN, ROOT, cli, shell


def test_the_wheel_holds_only_foldwise_and_runs_beside_a_users_own_flows(here):
    source, environment, folder = here / "source", here / "environment", here / "project"
    for name in ("foldwise", "flows", "tasks"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("flows", "tasks"))
    for name in ("flows", "tasks"):  # as git writes a symlink on Windows
        (source / "foldwise" / name).write_text(f"../{name}")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([BIN / "uv", "build", "--wheel", "--quiet", source], check=True)
    (wheel,) = source.glob("dist/*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "foldwise"
    }

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python = environment / "bin" / "python"
    subprocess.run(
        [BIN / "uv", "pip", "install", "--quiet", "--no-deps", "-p", python, wheel], check=True
    )
    # The libraries come from this environment; its editable foldwise doesn't come with them.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    (folder / "flows").mkdir(parents=True)
    for name in ("flows/__init__.py", "tasks.py"):
        (folder / name).write_text("raise SystemExit('the user\\'s own module was imported')")
    where = shell("-c", "import foldwise.flows as f; print(f.__file__)", program=python, cwd=folder)
    assert Path(where.out.strip()).is_relative_to(environment)
    result = shell(
        "run",
        "iris",
        "--algorithms",
        "knn,lightgbm,blend",
        "--json",
        program=environment / "bin" / "foldwise",
        cwd=folder,
    ).json
    assert result["beats_baseline"] and "Confusion matrix" in Path(result["report"]).read_text(
        "utf-8"
    )


def commands_in(text):
    return [shlex.split(line, comments=True) for line in re.findall(r"^foldwise (.*)", text, re.M)]


def test_the_commands_of_the_readme_and_the_tutorial_run(here):
    shutil.copytree(ROOT / "data", "data")
    english, chinese = ((ROOT / name).read_text("utf-8") for name in ("README.md", "README.zh.md"))
    assert commands_in(english) == commands_in(chinese)
    tutorial = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    Path("churn.toml").write_text(re.search("```toml\n(.*?)```", tutorial, re.S)[1])
    commands = commands_in(english + tutorial)
    assert len(commands) >= 12
    for words in commands:
        assert words[0] in ("ui", "schedule") or cli(*words).code == 0, words
    assert [one["champion"] for one in cli("models", "churn", "--json").json] == [False, True]
    assert len(list(here.glob("scores-20*.csv"))) == 1


def test_links_in_the_docs_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("[a-z]*/*.md")):
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), (page, link)
