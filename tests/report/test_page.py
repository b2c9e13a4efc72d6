import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import amounts, run, save

from foldwise.report import geometry

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.skipif(not shutil.which("chromium"), reason="Debian's chromium is not installed")
def test_the_page_works_offline_on_a_phone_and_keeps_text_as_typed(here):
    first, second = "<img src=x onerror=alert(1)>", r"$\frac{价格}{x^2$ & $"
    labels = ["</svg><script>alert(1)</script>", r"$\alpha_$ 好评"]
    frame = amounts(150, width=2).assign(y=lambda f: np.where(f["y"] > 0, *labels))
    table = save(frame.set_axis([first, second, "y"], axis=1))
    result = run(table, "--target", "y", "--algorithms", "perceptron,svm_linear,knn")
    assert not [note for note in result["notes"] if "report" in note]
    events, address = [], Path(result["report"]).as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.on("request", lambda r: r.url.startswith(("data:", address)) or events.append(r.url))
        page.goto(address)
        text, drawn = page.inner_text("body"), page.locator("svg text").all_text_contents()
        assert page.locator("script, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert events == []
    assert all(typed in text for typed in (first, second, *labels))
    assert {first, second} <= set(drawn)
    for title in (
        "Confusion matrix",
        "ROC curve",
        "Decision regions",
        "Learning curve",
        "epoch by epoch",
        "margin",
    ):
        assert title in text


def test_a_picture_that_fails_costs_only_itself(here, monkeypatch):
    monkeypatch.setattr(geometry, "_SIDE", -1)
    result = run(save(amounts(width=2)), "--target", "y", "--algorithms", "gd_batch")
    page = Path(result["report"]).read_text("utf-8")
    (note,) = [note for note in result["notes"] if "report" in note]
    assert 'lacks the picture "regions"' in note
    assert all(words in page for words in ("lacks the picture", "Residuals", "Loss per epoch"))
