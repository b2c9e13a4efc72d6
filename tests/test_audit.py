import uuid

import numpy as np
import pandas as pd
import pytest
from support import amounts, audited, compare, customers, noise

from foldwise.errors import InputError

QUICK = ["logistic_ovr", "decision_tree", "knn"]


def roles(frame, target="y", **options):
    return audited(frame, target, **options)[0].roles


def notes(frame, target="y", **options):
    return " ".join(audited(frame, target, **options)[0].notes)


def test_identifiers_and_constants_are_set_aside_but_unique_measurements_are_not():
    random = np.random.default_rng(1)
    frame = noise(200).assign(
        line=range(200),
        ticket=random.permutation(200) + 5000,
        customer_id=random.choice(10**7, 200, replace=False),
        token=[str(uuid.UUID(int=int(n))) for n in random.integers(2**62, size=200)],
        label=[f"Order {n}" for n in range(200)],
        country="CN",
        income=random.choice(np.arange(20_000, 200_000), 200, replace=False),
        day=(np.datetime64("2024-01-01") + np.arange(200)).astype(str),
        year=np.arange(1820, 2020),
    )
    found = roles(frame)
    assert {found[name] for name in ("line", "ticket", "customer_id", "token", "label")} == {
        "identifier"
    }
    assert [found[name] for name in ("country", "income", "day", "year", "x0")] == [
        "constant",
        "number",
        "date",
        "number",
        "number",
    ]
    assert roles(frame, use=["line", "income=category"]).items() >= {
        ("line", "number"),
        ("income", "category"),
    }


def test_durations_are_numbers():
    frame = amounts().assign(x0=lambda f: pd.to_timedelta(f["x0"], unit="h"))
    winner = compare(frame, algorithms=["linear_regression"]).ranking.winner
    assert winner.details["coefficients"]["x0"] == pytest.approx(3 / 3600, rel=0.05)
    assert np.std(winner.pipeline.predict(frame) - frame["y"]) < 0.6


def test_the_only_feature_is_kept():
    assert roles(pd.DataFrame({"x": range(50), "y": np.arange(50) ** 2 + 0.5}))["x"] == "number"
    assert roles(pd.DataFrame({"x": ["a", "b"] * 25, "y": ["u", "v"] * 25}))["x"] == "category"


def test_text_is_recognised_with_and_without_spaces():
    random = np.random.default_rng(0)
    surnames, tastes = (
        [f"Name{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(200)],
        ["好吃", "难吃"],
    )
    y = random.integers(2, size=200)
    frame = pd.DataFrame(
        {
            "who": [f"{name}, {random.choice(['Mr', 'Mrs', 'Dr'])}. Lee" for name in surnames],
            "review": [
                "".join(random.choice(list("今天的菜汤面饭送来很快慢热"), 6)) + tastes[n] for n in y
            ],
            "price": random.normal(size=200),
            "y": y,
        }
    )
    outcome = compare(frame, algorithms=["logistic_ovr"])
    assert outcome.study.data.texts == ("review", "who")
    assert outcome.ranking.winner.evaluated.test["accuracy"] == 1


def test_many_levels_are_encoded_at_bounded_width_without_leaking():
    frame = noise(1000).assign(
        shop=[f"s{n}" for n in np.random.default_rng(1).integers(400, size=1000)]
    )
    outcome = compare(frame, algorithms=["logistic_ovr"])
    assert outcome.study.problem.dense_width == 5
    assert outcome.ranking.winner.evaluated.train["accuracy"] < 0.6
    assert not outcome.ranking.beats_baseline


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


def test_noise_repeated_three_times_scores_at_chance():
    frame = pd.concat([noise(200)] * 3, ignore_index=True).assign(id=range(600))
    outcome = compare(frame, algorithms=QUICK)
    assert outcome.ranking.winner.cv["accuracy"] < 0.62
    assert not outcome.ranking.beats_baseline
    assert "400 repeated rows" in " ".join(outcome.notes)


def test_repeated_rows_do_not_make_every_column_a_copy_of_a_numeric_target():
    data = audited(pd.concat([amounts(100)] * 3, ignore_index=True))[0]
    assert set(data.roles.values()) == {"number", "target"}
    assert len(data.notes) == 1


def test_names_that_only_resemble_ids_stay_numbers():
    counts = np.random.default_rng(0).integers(500, size=(300, 3))
    found = roles(noise().join(pd.DataFrame(counts, columns=["PAID", "NO", "store_id"])))
    assert [found[name] for name in ("PAID", "NO", "store_id")] == ["number", "number", "category"]


def test_a_class_with_one_row_fails_no_algorithm():
    frame = noise(60).assign(y=["rare"] + ["common"] * 59)
    assert {entry.status for entry in compare(frame, algorithms=QUICK).ranking.entries} == {"ok"}


@pytest.mark.parametrize("width", [3, 5])
def test_natural_repeats_still_learn_their_rule(width):
    bits = np.random.default_rng(0).integers(2, size=(800, width))
    frame = pd.DataFrame(np.where(bits, "yes", "no")).add_prefix("b").assign(y=bits.sum(axis=1) % 2)
    assert (
        compare(frame, algorithms=["decision_tree"]).ranking.winner.evaluated.test["accuracy"] == 1
    )


def subjects(name):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(40), 15)
    traits = random.normal(size=(40, 4))[who] + random.normal(0, 0.05, (600, 4))
    frame = pd.DataFrame(traits, columns=["a", "b", "c", "y"])
    return frame.assign(**{name: [f"p{n}" for n in who]})


@pytest.mark.parametrize("name", ["patient", "badge"])
def test_undeclared_subjects_are_rechecked(name):
    outcome = compare(subjects(name), algorithms=["knn"], metric="r2")
    (recheck,) = outcome.rechecks
    assert (recheck.column, recheck.kind) == (name, "group")
    assert outcome.ranking.winner.cv["r2"] > 0.9 > 0.1 > recheck.cv["r2"]
    assert f'--group "{name}"' in outcome.verdict[-1]
    declared = compare(subjects(name), algorithms=["knn"], metric="r2", group=name)
    assert (declared.study.data.roles[name], declared.rechecks) == ("group", [])
    assert not declared.ranking.beats_baseline


def test_undeclared_time_is_rechecked():
    days = (np.datetime64("2023-01-01") + np.arange(500)).astype(str)
    walk = noise(500).assign(day=days, y=np.random.default_rng(3).normal(size=500).cumsum())
    outcome = compare(walk, algorithms=["decision_tree"])
    assert '--time "day"' in outcome.verdict[-1]
    steady = compare(amounts(500).assign(day=days), algorithms=["linear_regression"])
    assert [(one.kind, one.clearly_worse) for one in steady.rechecks] == [("time", False)]


def test_blank_and_infinite_targets_are_dropped_and_counted():
    frame = amounts(100)
    frame.loc[:2, "y"] = [np.nan, np.inf, -np.inf]
    data = audited(frame)[0]
    assert len(data.y) == 97
    assert "Dropped 3 rows" in " ".join(data.notes)


def test_rare_classes_are_named_and_kept():
    frame = noise(100)
    frame.loc[:2, "y"] = ["rare", "rare", "single"]
    outcome = compare(frame, algorithms=QUICK)
    split = outcome.study.split
    assert sorted([*split.train, *split.test]) == list(range(100))
    assert '"rare", "single"' in " ".join(outcome.notes)
    assert {entry.status for entry in outcome.ranking.entries} == {"ok"}


def test_a_few_whole_numbers_are_classes():
    frame = amounts().assign(y=lambda f: f["y"].clip(-2, 2).round().astype(int))
    assert audited(frame)[0].labels == (-2, -1, 0, 1, 2)
    assert "--task regression" in notes(frame)
    assert audited(frame, task="regression")[0].labels == ()


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (noise().assign(y="a"), {}, "only one class"),
        (noise()[["y"]].assign(k=1), {}, "no column to predict"),
        (noise(5), {}, "too few"),
        (noise(), {"task": "regression"}, "needs numbers"),
        (noise(3000), {"folds": "loo"}, "at most 2,000"),
        (noise().assign(g=["u", "v", "w"] * 100), {"group": "g"}, "Too few groups"),
        (noise().assign(t="soon"), {"time": "t"}, "dates or numbers"),
        (noise(), {"ignore": ["y"]}, "is the target"),
        (noise(), {"use": ["x0=nmber"]}, 'Did you mean "number"'),
    ],
)
def test_unusable_tables_say_why(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        audited(frame, **options)
