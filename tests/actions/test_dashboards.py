"""MLflow's and Prefect's UIs, in a browser, from the addresses that `foldwise ui` prints."""

import re
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from support import BIN, all_gone, alone, background, browser_page, eventually, needs_browser, shell

WORDS = ("--algorithms", "logistic_ovr,logistic_ovo,naive_bayes,svm_poly", "--folds", 2)
FAILING = ("--grid", "svm_poly.degree=9000")
pytestmark = needs_browser
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory, empty_workspace):
    """A run's result, the UIs' output, and their process."""
    folder = shutil.copytree(empty_workspace, tmp_path_factory.mktemp("uis") / "workspace")
    log = Path(folder, "log")
    with background(BIN / "foldwise", "ui", log=log, env=alone(), cwd=folder) as process:
        eventually(lambda: "Ctrl-C" in log.read_text())
        result = shell("run", "iris", *WORDS, *FAILING, "--json", env=alone(), cwd=folder).json
        yield result, log.read_text(), process


@pytest.fixture(scope="module")
def page():
    with browser_page(1700, 1000) as page:
        page.set_default_timeout(120_000)
        yield page


def test_a_runs_link_leads_to_its_algorithms_and_compare_names_each_point(served, page):
    result, _, _ = served
    scored = [entry["algorithm"] for entry in result["leaderboard"] if entry["status"] == "ok"]
    assert len(scored) == 4 and "svm_poly" not in scored
    page.goto(result["link"])
    names = page.get_by_role("link", name=re.compile(f"^({'|'.join(scored)})$"))
    expect(names).to_have_count(4)
    top_first = sorted(names.all(), key=lambda link: link.bounding_box()["y"])
    assert [link.inner_text() for link in top_first] == scored
    expect(page.get_by_role("columnheader", name="cv_f1_macro").first).to_be_visible()

    page.locator(".ag-header-select-all input").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    axis = page.locator(".parcoords .y-axis").filter(has_text="algorithm")
    expect(axis.locator(".tick")).to_have_text(
        ["baseline", "naive_baye", "ovo (logis", "ovr (logis"]
    )


def test_the_champions_model_is_registered_and_its_run_holds_the_verdict(served, page):
    result, _, _ = served
    page.goto(result["link"].replace("/runs?", "/models?").partition("&")[0])
    page.get_by_role("link", name=f"{result['winner']}_served").click()
    expect(page.get_by_text("v1", exact=True)).to_be_visible()
    expect(page.get_by_text("cv_mean")).to_be_visible()
    page.get_by_role("link", name=re.compile("^iris 20")).first.click()
    expect(page.get_by_text(result["verdict"][0])).to_be_visible()


def test_prefect_shows_the_verdict_the_leaderboard_and_the_way_to_mlflow(served, page):
    result, printed, _ = served
    page.goto(re.search(r"Prefect: (\S+)", printed)[1])
    page.get_by_role("link", name=re.compile("^iris 20")).first.click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text(result["verdict"][0]).first.click()
    expect(page.get_by_role("cell", name="naive_bayes")).to_be_visible()
    link = page.get_by_role("link", name="Compare the algorithms in MLflow")
    expect(link).to_have_attribute("href", result["link"])


def test_the_uis_are_served_on_loopback_and_stop_together(served):
    _, _, process = served
    family = psutil.Process(process.pid).children(recursive=True)
    connections = [one for member in family for one in member.net_connections()]
    assert {one.laddr.ip for one in connections if one.status == "LISTEN"} == {"127.0.0.1"}
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert all_gone(family)
