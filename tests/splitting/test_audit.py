import numpy as np
import pandas as pd
import pytest
from support import amounts, audited, compare, customers, noise, said

from foldwise.errors import InputError


def roles(frame, target="y", **options):
    return audited(frame, target, **options).data.roles


def notes(frame, target="y", **options):
    return said(audited(frame, target, **options).data.notes)


def test_copies_of_the_target_are_leaks():
    frame = customers().assign(left=lambda f: f["churn"].map({"Yes": 1, "No": 0}))
    assert roles(frame, "churn")["left"] == "leak"
    assert roles(frame, "churn", use=["left"])["left"] == "number"
    frame = amounts().round(2).assign(fahrenheit=lambda f: (f["y"] * 1.8 + 32).round(1))
    assert roles(frame)["fahrenheit"] == "leak"
    assert (
        roles(frame.assign(fahrenheit=frame["y"] + frame["x2"] / 2).drop(columns="x2"))[
            "fahrenheit"
        ]
        == "number"
    )


FORMULAS = {
    "sum": lambda f: f["a"] + f["b"],
    "weighted": lambda f: 2 * f["a"] - 0.5 * f["b"] + 3 * f["c"] + 7,
    "product": lambda f: f["a"] * f["b"],
    "ratio": lambda f: 100 * f["a"] / f["b"],
    "triple": lambda f: f["a"] * f["b"] / f["c"],
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_calculated_target_stops_the_run(name):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(5, 50, (400, 6)), columns=list("abcdef"))
    frame = frame.round(2).assign(y=lambda f: FORMULAS[name](f).round(2))
    frame.loc[7, "y"] *= 3
    with pytest.raises(InputError, match=r'of "a", "b".*--ignore "a".*--use "a"'):
        audited(frame)
    used = ["a", "b", "c"] if name in ("weighted", "triple") else ["a", "b"]
    assert "formula" in notes(frame, use=used)
    assert "formula" in notes(frame[[*used, "y"]])
    assert roles(frame, ignore=["a"])["b"] == "number"
    noisy = frame.assign(y=frame["y"] * np.random.default_rng(1).normal(1, 0.03, 400))
    assert "formula" not in notes(noisy)


def test_strong_columns_and_rules_are_kept_with_a_note():
    frame = noise().assign(y=lambda f: np.where(f["x1"] > 0, "a", "b"))
    assert roles(frame)["x1"] == "number"
    assert '"x1" alone predicts' in notes(frame)
    flags = pd.DataFrame(np.random.default_rng(0).choice(["u", "v"], (300, 2)), columns=["p", "q"])
    assert 'A rule over "p", "q"' in notes(noise().join(flags).assign(y=flags["p"] == flags["q"]))
    assert "predicts" not in notes(noise())


def test_repeated_rows_do_not_make_every_column_a_copy_of_a_numeric_target():
    data = audited(pd.concat([amounts(100)] * 3, ignore_index=True)).data
    assert set(data.roles.values()) == {"number", "target"}
    assert len(data.notes) == 1


@pytest.mark.parametrize("seed", range(5))
def test_monotone_copies_are_leaks_and_near_copies_are_named(seed):
    random = np.random.default_rng(seed)
    frame = amounts(seed=seed, noise=3).assign(y=lambda f: np.exp(f["y"] / 3).round(3))
    assert roles(frame.assign(log=np.log(frame["y"]).round(2)))["log"] == "leak"
    near = (frame["y"] * random.normal(1, 0.05, 300)).mask(random.random(300) < 0.05)
    assert '"near" alone predicts' in notes(frame.assign(near=near))


def test_text_that_holds_the_label_is_named_and_text_for_one_class_is_a_leak():
    frame = noise()
    words = np.random.default_rng(0).choice(["call", "mail", "late", "again", "fee"], (300, 4))
    remarks = pd.Series(map(" ".join, words))
    told = remarks + frame["y"].map({"a": " stayed", "b": " cancelled"})
    assert '"note" alone predicts the target almost perfectly, by words' in notes(
        frame.assign(note=told)
    )
    assert roles(frame.assign(note=remarks.where(frame["y"] == "b")))["note"] == "leak"
    assert "predicts" not in notes(frame.assign(note=remarks))


def test_the_verdict_points_at_a_leak_that_is_not_exact():
    is_off = np.random.default_rng(0).random(600) < 0.03
    frame = noise(600).assign(copy=lambda f: (f["y"] == "a") ^ is_off)
    assert '"copy" alone carries' in said(compare(frame, algorithms=["logistic_ovr"]).verdict)
    frame = amounts(600).round(2).assign(y=lambda f: f["x0"] + f["x2"] + is_off * f["y"])
    assert 'combination of "x0", "x2"' in said(compare(frame, algorithms=["ridge"]).verdict)
    assert "alone" not in said(compare(amounts(noise=0.1), algorithms=["ridge"]).verdict)
