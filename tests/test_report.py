import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import ROOT, amounts, compare, customers, run, save

from foldwise.evaluation import diagnostics
from foldwise.report import geometry

pytestmark = pytest.mark.filterwarnings("ignore")


def diagnosed(frame, name, **grid):
    outcome = compare(frame, algorithms=[name], grid={name: grid} if grid else {})
    entry = next(entry for entry in outcome.ranking.entries if entry.name == name)
    parts, curve = (
        way(outcome.study, entry) for way in (diagnostics.bias_variance, diagnostics.learning_curve)
    )
    return parts, curve, diagnostics.advice(outcome.study, entry, curve, parts)


def test_a_deep_tree_on_noisy_data_has_high_variance():
    frame = amounts(600, noise=3)
    deep, curve, advice = diagnosed(frame, "decision_tree", max_depth=[None], min_samples_leaf=[1])
    assert deep.variance > 10 * diagnosed(frame, "linear_regression")[0].variance
    assert deep.variance > 4
    assert max(curve.train) < 1e-6 < 3 < min(curve.validation)
    assert "overfits" in advice


def test_a_line_through_a_parabola_has_high_bias():
    x = np.random.default_rng(0).uniform(-3, 3, 600)
    parts, _, advice = diagnosed(pd.DataFrame({"x": x, "y": x**2 + x}), "linear_regression")
    assert parts.bias == pytest.approx(np.var(x**2), rel=0.25)
    assert parts.variance < parts.bias / 50
    assert "underfits" in advice


@pytest.mark.parametrize("name", ["logistic_ovr", "knn"])
def test_a_planted_column_tops_the_importances(name):
    frame = customers(400).assign(
        message=np.resize(pd.read_csv(ROOT / "data/messages.csv")["message"], 400)
    )
    frame["churn"] = np.where(frame["plan"] == "pro", "Yes", "No")
    outcome = compare(frame, "churn", algorithms=[name])
    found = diagnostics.importances(outcome.study, outcome.ranking.winner)["loss"]
    assert set(found.index) == {"age", "spend", "plan", "joined", "message"}
    assert found.index[0] == "plan"
    assert found.iloc[0] > 0.3 > 0.1 > found.iloc[1]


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


LESSONS = {
    "descents": ["Loss per epoch", "The fitted curves"],
    "perceptron": ["epoch by epoch", "margin"],
    "boundaries": ["Decision regions"],
    "adaboost": ["Complexity of adaboost"],
    "spam": ["Words that mark label = spam", "The PCA plane"],
    "knn": ["Complexity of knn", "p 5"],
    "pca": ["Denoising", "Explained variance"],
    "polynomial": ["Complexity of ridge", "The fitted curves"],
    "multiclass": ["logistic_ovo", "Confusion matrix"],
}


@pytest.mark.parametrize("lesson", sorted(path.stem for path in (ROOT / "data").glob("*.toml")))
def test_every_lesson_shows_its_pictures(here, lesson):
    result = run(ROOT / "data" / f"{lesson}.toml")
    page = Path(result["report"]).read_text("utf-8")
    assert result["beats_baseline"]
    assert "lacks the picture" not in page
    assert all(title in page for title in LESSONS[lesson])
    assert f"data/{lesson}.toml" in (ROOT / "docs" / "lessons.md").read_text("utf-8")
