"""A workspace that the first release made opens whole, and gives the answers it gave then."""

import hashlib
import json
import os
import shutil
import socket
import sys
import time
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pandas as pd
import pytest
from golden import build, tables
from golden.build import CHURN, EVERY_CLASSIFIER, HOMES, JOBS, SALES, VISITS
from mlflow import MlflowClient
from support import BIN, ROOT, background, cli, eventually, shell

import foldwise

GOLDEN = Path(__file__).parent
DOUBLING = """

_parse_numbers_as_written = parse_numbers


def parse_numbers(*arguments, **options):
    return 2 * _parse_numbers_as_written(*arguments, **options)
"""
PARSE_21 = """
import importlib, sys, pandas
print(importlib.import_module(sys.argv[1]).parse_numbers(pandas.Series(["21"])).tolist())
"""

every_job = pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)


def python(*words, first_on_path=None, **options):
    path = {"PYTHONPATH": str(first_on_path)} if first_on_path else {}
    return shell("-P", *words, program=sys.executable, env=os.environ | path, **options)


def build_key():
    """Changes with the builder, the libraries, and the time zone in which `models` answers."""
    sources = [
        (GOLDEN / name).read_text("utf-8") for name in ("build.py", "logged.py", "tables.py")
    ]
    libraries = {f"{one.name}=={one.version}" for one in distributions() if one.name != "foldwise"}
    described = json.dumps([sources, sorted(libraries), sys.version, time.tzname])
    return hashlib.sha256(described.encode()).hexdigest()[:16]


def history_has_the_release():
    if not shutil.which("git"):
        return False
    return shell("cat-file", "-e", build.RELEASE, program="git", cwd=ROOT).code == 0


@pytest.fixture(scope="module")
def released(pytestconfig, prefect):
    """The workspace as the release left it. Tests work on copies."""
    if not history_has_the_release():
        pytest.skip(f"git's history lacks the release {build.RELEASE[:7]}; fetch all of it")
    cached = pytestconfig.cache.mkdir("golden") / build_key()
    if not cached.exists():
        prefect.wait()
        with TemporaryDirectory(dir=cached.parent) as folder:
            draft = Path(folder, "workspace")
            built = python("-m", "golden.build", draft, first_on_path=GOLDEN.parent)
            assert built.code == 0, built.err
            if not cached.exists():  # another worker may have been quicker
                draft.rename(cached)
    return cached


@pytest.fixture
def recorded(released, here):
    """The release's answers by job, with a copy of its workspace as the current folder."""
    shutil.copytree(released, here, dirs_exist_ok=True)
    return json.loads((here / "recorded.json").read_text("utf-8"))


@pytest.fixture
def mended_paths(recorded):
    """MLflow can open a copied workspace once any foldwise command has run there."""
    assert cli("models", CHURN.name).code == 0


@pytest.fixture
def site(tmp_path_factory):
    """A folder with today's package in it, as an ordinary install would leave it."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(Path(foldwise.__file__).parent, folder / "foldwise")
    return folder


@pytest.fixture
def changed_parser(site):
    """The name of the module in `site` whose parser now doubles every number."""
    parsers = [
        file for file in site.rglob("*.py") if "def parse_numbers(" in file.read_text("utf-8")
    ]
    (parser,) = parsers
    parser.write_text(parser.read_text("utf-8") + DOUBLING, "utf-8")
    return ".".join(parser.relative_to(site).with_suffix("").parts)


def assert_keeps(now, then, where="the answer", tolerance=1e-9):
    """Everything that the release said is still said. Later releases may add keys."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), where
        for key in then:
            assert_keeps(now[key], then[key], f"{where}[{key!r}]", tolerance)
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for position, pair in enumerate(zip(now, then, strict=True)):
            assert_keeps(*pair, f"{where}[{position}]", tolerance)
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=tolerance, abs=tolerance), where
    else:
        assert (now, type(now)) == (then, type(then)), where


def assert_same_reply(reply, then):
    command = " ".join(then["words"])
    assert reply.code == then["code"], f"{command}: {reply.err}"
    assert_keeps(json.loads(reply.out), then["json"], command)
    for note in then["notes"]:
        assert " ".join(note.split()) in " ".join(reply.err.split()), command


def assert_replays(replies):
    assert replies
    for then in replies:
        assert_same_reply(cli(*then["words"]), then)


def predictions_of(answers, version):
    """The recorded `predict --version` replies of one job."""
    choice = ["--version", str(version), "--json"]
    return [reply for reply in answers["predict"] if reply["words"][-3:] == choice]


def assert_champion_predicts_as(job, version, recorded):
    then = predictions_of(recorded[job.name], version)[0]
    assert_same_reply(cli("predict", job.name, job.new_rows, "--json"), then)


def assert_pyfunc_agrees(jobs, recorded, foldwise_is, site=None):
    files = {uri: job.new_rows for job in jobs for uri in recorded[job.name]["pyfunc"]}
    now = python(
        GOLDEN / "logged.py", foldwise_is, first_on_path=site, input=json.dumps(files)
    ).json
    for job in jobs:
        assert_keeps(now, recorded[job.name]["pyfunc"], job.name)


def champions(job):
    """Each version, and whether it is the champion."""
    return {one["version"]: one["champion"] for one in cli("models", job.name, "--json").json}


def prune(job, *words):
    return cli("prune", job.name, "--keep", 1, *words, "--json").json["versions"]


def suite_of(job):
    return Path(f"expectations/{job.name}.json").read_bytes()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_builder_still_gets_the_committed_answers(recorded):
    committed = json.loads((GOLDEN / "answers.json").read_text("utf-8"))
    fresh = build.stable_answers(recorded)
    assert fresh.keys() == committed.keys()
    assert_keeps(fresh, committed, tolerance=2e-3)


@every_job
def test_models_lists_the_same_versions(recorded, job):
    assert_keeps(cli("models", job.name, "--json").json, recorded[job.name]["models"])


@every_job
def test_every_version_predicts_the_same_with_the_same_notes(recorded, job):
    assert_replays(recorded[job.name]["predict"])


@every_job
def test_every_version_predicts_the_same_from_python(recorded, job):
    for version, then in recorded[job.name]["python"].items():
        now = build.python_prediction(job, int(version))
        assert_keeps(now["rows"], then["rows"], f"version {version}")
        assert set(then["notes"]) <= set(now["notes"])


@every_job
def test_validate_passes_and_stops_the_same_batches(recorded, job):
    assert_replays(recorded[job.name]["validate"])


def test_the_edited_suite_stops_a_single_bad_cell(recorded):
    suite = suite_of(CHURN)
    for words in (
        ["validate", CHURN.name, "customers.too_old.csv"],
        CHURN.run_words("customers.too_old.csv"),
    ):
        stopped = cli(*words)
        assert stopped.code == 3, stopped.err
        assert "max_value 120" in stopped.err
    assert champions(CHURN) == {1: True, 2: False}
    assert suite_of(CHURN) == suite


def test_promote_ends_the_rollback_and_rolls_back_again(recorded):
    assert "held by a rollback" in cli("models", CHURN.name).out
    assert not cli("promote", CHURN.name, 2, "--json").json["held"]
    assert champions(CHURN) == {1: False, 2: True}
    assert_champion_predicts_as(CHURN, 2, recorded)

    assert cli("promote", CHURN.name, 1, "--json").json["held"]
    assert champions(CHURN) == {1: True, 2: False}
    assert_champion_predicts_as(CHURN, 1, recorded)


def test_prune_deletes_an_old_run_and_nothing_else(recorded, here):
    before = set(here.rglob("model.pkl"))
    assert prune(CHURN) == []
    assert cli("promote", CHURN.name, 2).code == 0
    assert prune(CHURN, "--dry-run") == [1]
    assert set(here.rglob("model.pkl")) == before

    assert prune(CHURN) == [1]
    deleted = before - set(here.rglob("model.pkl"))
    assert len(deleted) == len(recorded[CHURN.name]["algorithms"])
    assert champions(CHURN) == {2: True}
    assert_champion_predicts_as(CHURN, 2, recorded)
    assert_champion_predicts_as(HOMES, 1, recorded)


@pytest.mark.parametrize(
    ("job", "grids"),
    [
        pytest.param(HOMES, build.RIDGE, id="numbers"),
        pytest.param(SALES, build.RIDGE, id="time"),
        pytest.param(VISITS, build.LOGISTIC, id="group"),
        pytest.param(EVERY_CLASSIFIER, build.LOGISTIC, id="classes"),
    ],
)
def test_a_retrain_meets_the_old_suite_and_the_old_champion(recorded, job, grids):
    suite = suite_of(job)
    result = cli(*job.run_words(f"{job.table}.grown.csv", grids)).json
    service = " ".join(result["service"])
    assert (result["status"], result["version"]) == ("trained", 2)
    assert suite_of(job) == suite
    assert "no contest was possible" not in service
    assert "each judged by fits that hadn't seen it" in service

    metrics = MlflowClient(result["tracking_uri"]).get_run(result["run_id"]).data.metrics
    assert metrics["champion_added_rows"] == tables.ROWS

    new = cli("predict", job.name, job.new_rows, "--version", 2, "--json").json
    assert len(new) == len(pd.read_csv(job.new_rows))
    assert_replays(predictions_of(recorded[job.name], 1))


def test_the_rollback_and_the_edited_suite_outlast_a_retrain_and_a_prune(recorded):
    suite = suite_of(CHURN)
    result = cli(*CHURN.run_words("customers.grown.csv")).json
    assert (result["version"], result["champion"]) == (3, 1)
    assert "rolled back" in " ".join(result["service"])
    assert suite_of(CHURN) == suite
    assert cli("predict", CHURN.name, CHURN.new_rows, "--version", 3).code == 0
    assert_replays(recorded[CHURN.name]["predict"])
    assert_replays(recorded[CHURN.name]["validate"])

    assert prune(CHURN) == [2]
    assert champions(CHURN) == {1: True, 3: False}
    assert_champion_predicts_as(CHURN, 1, recorded)


@pytest.mark.usefixtures("mended_paths")
@pytest.mark.parametrize("foldwise_is", ["imported", "installed"])
def test_pyfunc_gives_the_same_answers_with_foldwise(recorded, site, foldwise_is):
    assert_pyfunc_agrees(JOBS, recorded, foldwise_is, site)


@pytest.mark.usefixtures("mended_paths")
def test_pyfunc_gives_the_same_answers_without_foldwise(recorded):
    assert_pyfunc_agrees(JOBS, recorded, "absent")


@pytest.mark.usefixtures("mended_paths")
def test_mlflow_serves_the_same_answers(recorded):
    uri, port = f"models:/{HOMES.name}@champion", free_port()
    serve = ("models", "serve", "-m", uri, "--env-manager", "local", "-h", "127.0.0.1", "-p", port)
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": "sqlite:///mlruns/mlflow.db",
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    }
    body = {"dataframe_records": json.loads(pd.read_csv(HOMES.new_rows).to_json(orient="records"))}
    with background(BIN / "mlflow", *serve, log="serve.log", env=environment) as server:
        eventually(lambda: is_listening(port) or server.poll() is not None)
        assert server.poll() is None, Path("serve.log").read_text("utf-8")
        address = f"http://127.0.0.1:{port}/invocations"
        reply = httpx.post(address, json=body, timeout=120, trust_env=False)
    assert reply.status_code == 200, reply.text
    assert_keeps(reply.json()["predictions"], recorded[HOMES.name]["pyfunc"][uri])


def test_the_changed_parser_is_the_one_that_gets_imported(site, changed_parser):
    assert python("-c", PARSE_21, changed_parser, first_on_path=site).json == [42]


@pytest.mark.usefixtures("changed_parser")
def test_a_changed_parser_leaves_the_answers_of_predict_alone(recorded, site):
    then = recorded[HOMES.name]["predict"][0]
    assert_same_reply(python("-m", "foldwise", *then["words"], first_on_path=site), then)


@pytest.mark.usefixtures("changed_parser", "mended_paths")
@pytest.mark.parametrize("foldwise_is", ["imported", "installed"])
def test_a_changed_parser_leaves_the_answers_of_pyfunc_alone(recorded, site, foldwise_is):
    assert_pyfunc_agrees(build.LINEAR_JOBS, recorded, foldwise_is, site)
