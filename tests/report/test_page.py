import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score
from support import amounts, browser_page, compare, needs_browser, report_of, run, save, served

from foldwise import tasks
from foldwise.report import geometry
from foldwise.report.blocks import Subject
from foldwise.report.probabilities import in_practice

pytestmark = pytest.mark.filterwarnings("ignore")
LINE = {"ridge": {"degree": 1}}


@needs_browser
def test_the_page_works_offline_on_a_phone_and_keeps_text_as_typed(here):
    first, second = "<img src=x onerror=alert(1)>", r"$\frac{价格}{x^2$ & $"
    labels = ["</svg><script>alert(1)</script>", r"$\alpha_$ 好评"]
    frame = amounts(150, width=2).assign(y=lambda f: np.where(f["y"] > 0, *labels))
    table = save(frame.set_axis([first, second, "y"], axis=1))
    result = run(table, "--target", "y", "--algorithms", "perceptron,svm_linear,knn")
    assert not [note for note in result["notes"] if "report" in note]
    events, address = [], Path(result["report"]).as_uri()
    with browser_page(375, 700) as page:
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
        "Misses against false alarms",
        "Can its probabilities be believed?",
    ):
        assert title in text


def test_a_picture_that_fails_costs_only_itself(here, monkeypatch):
    monkeypatch.setattr(geometry, "_SIDE", -1)
    result = run(save(amounts(width=2)), "--target", "y", "--algorithms", "gd_batch")
    page = Path(result["report"]).read_text("utf-8")
    (note,) = [note for note in result["notes"] if "report" in note]
    assert 'lacks the picture "regions"' in note
    assert all(words in page for words in ("lacks the picture", "Residuals", "Loss per epoch"))


def test_a_page_is_dated_and_says_first_if_it_is_not_in_service_or_rests_on_few_rows(here):
    result = run(save(amounts(17)), "--target", "y", "--algorithms", "ridge", "--no-promote")
    page = Path(result["report"]).read_text("utf-8")
    header = page[page.index("<header>") : page.index("</header>")]
    assert "not put into service" in header and "17 rows are too few" in header
    assert re.search(r"20\d\d-\d\d-\d\d", header)
    assert not any(title in page for title in ("that matter", "Learning curve", 'class="advice"'))


def test_related_columns_get_their_outcomes_by_quarter_and_no_coefficients():
    frame = amounts(400)
    assert "Coefficients of ridge" in report_of(frame, algorithms=["ridge"], grid=LINE)[0]
    pictures, _ = report_of(
        frame.assign(x2=frame["x0"] + frame["x2"] / 9), algorithms=["ridge"], grid=LINE
    )
    assert not any(title.startswith("Coefficients") for title in pictures)
    means = frame.groupby(pd.qcut(frame["x0"], 4))["y"].mean()
    assert [row[-1] for row in pictures["y by x0"].content] == [f"{mean:.3f}" for mean in means]


def test_chinese_words_are_whole_and_rare_or_huge_ones_are_not_shown():
    random = np.random.default_rng(0)
    kinds = random.integers(2, size=200)
    phrases = [
        ["送餐太慢了", "等了两个小时", "非常难吃"],
        ["味道不错", "分量很足", f"好吃 {'a' * 500}"],
    ]
    texts = [f"{random.choice(phrases[kind])}，第{n}单" for n, kind in enumerate(kinds)]
    texts[kinds.argmax()] += "，我是欧阳修"
    pictures, _ = report_of(pd.DataFrame({"text": texts, "y": kinds}), algorithms=["naive_bayes"])
    words = {row[0] for row in pictures["Words that mark y = 1"].content}
    assert {"不错", "味道"} <= words and not {"错", "道不", "欧阳修"} & words
    assert max(map(len, words)) == 24


def test_the_trade_counts_the_misses_and_false_alarms_at_the_chosen_threshold():
    frame = amounts(400, noise=3).assign(y=lambda f: np.where(f["y"] > 2, "fraud", "fine"))
    options = {"algorithms": ["logistic_ovr", "naive_bayes", "blend"], "miss_cost": 4}
    honest = served(frame, **options).honest
    misses = ((honest.y == 1) & (honest.predicted.scores[:, 1] <= 0.2)).sum()
    caption = report_of(frame, **options)[0]["Misses against false alarms"].caption
    assert "which is 0.2." in caption and f"missed {misses} of the {honest.y.sum()} " in caption


def test_the_figures_in_practice_are_the_recall_and_precision_of_the_positive_class():
    frame = amounts(400, noise=3).assign(y=lambda f: np.where(f["y"] > 2, "fraud", "fine"))
    outcome = compare(frame, "y", algorithms=["logistic_ovr"])
    version = tasks.finish.fn(outcome)
    answers = (version.honest.y, version.honest.predicted.values)
    sentence = in_practice(Subject(outcome, version))
    assert f'finds {recall_score(*answers):.0%} of the rows with "fraud"' in sentence
    assert f"{precision_score(*answers):.0%} of the rows that it flags" in sentence
    assert "That counts 400 rows" in sentence


def test_on_telco_churn_tenure_and_contract_matter(real_data):
    pictures, _ = report_of(real_data / "telco_churn.csv", "Churn", algorithms=["logistic_ovr"])
    assert pictures["The columns that matter"].content[0][0] == "tenure"
    assert [row[-1] for row in pictures["Churn by Contract"].content] == ["43%", "11%", "3%"]
