import uuid

import numpy as np
import pandas as pd
import pytest
from support import amounts, audited, compare, noise


def roles(frame, target="y", **options):
    return audited(frame, target, **options).data.roles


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
    assert np.std(winner.model.predict(frame) - frame["y"]) < 0.6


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
    assert outcome.data.texts == ("review", "who")
    assert outcome.ranking.winner.evaluated.test["accuracy"] == 1


def test_many_levels_are_encoded_at_bounded_width_without_leaking():
    frame = noise(1000).assign(
        shop=[f"s{n}" for n in np.random.default_rng(1).integers(400, size=1000)]
    )
    outcome = compare(frame, algorithms=["logistic_ovr"])
    assert outcome.folds.problem.dense_width == 5
    assert outcome.ranking.winner.evaluated.train["accuracy"] < 0.6
    assert not outcome.ranking.beats_baseline


def test_names_that_only_resemble_ids_stay_numbers():
    counts = np.random.default_rng(0).integers(500, size=(300, 3))
    found = roles(noise().join(pd.DataFrame(counts, columns=["PAID", "NO", "store_id"])))
    assert [found[name] for name in ("PAID", "NO", "store_id")] == ["number", "number", "category"]
