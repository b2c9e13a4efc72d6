import json
from dataclasses import replace
from pathlib import Path

import great_expectations as gx
import numpy as np
import pandas as pd
import pytest
from support import cli, customers, prepared, run, save, table_of

from foldwise.errors import InputError
from foldwise.io.table import from_frame
from foldwise.validation.gate import check
from foldwise.validation.suite import Suite

FIRST, NIGHT = customers(1000), customers(60, seed=1, first_id=1000)
WORDS = ("--target", "churn", "--name", "churn", "--algorithms", "naive_bayes")


def gate(first, then, folder, target="churn", batch=False):
    data = prepared(first, target)
    suite = Suite.learn("job", data)
    learned = check(suite, data.typed)
    assert not learned.failures
    learned.accept(folder / "rows.npy")
    return check(suite, from_frame(then, "then"), accepted=None if batch else folder / "rows.npy")


BREAKS = {
    "type": (lambda f: f.assign(age="old"), "age", "the type number"),
    "codes for levels": (
        lambda f: f.assign(plan=f["plan"].factorize()[0]),
        "plan",
        "the type text",
    ),
    "dates": (lambda f: f.assign(joined="soon"), "joined", "the type date"),
    "blanks": (lambda f: f.assign(spend=f["spend"].mask(f["id"] % 5 > 1)), "spend", "filled"),
    "tenfold": (lambda f: f.assign(spend=f["spend"] * 10), "spend", "typical size"),
    "a tenth": (lambda f: f.assign(age=f["age"] / 10), "age", "typical size"),
    "renamed": (
        lambda f: f.assign(churn=f["churn"].mask((f["churn"] == "Yes") & (f.index > 2), "Y")),
        "churn",
        "the classes",
    ),
    "sign": (lambda f: f.assign(spend=-f["spend"]), "spend", "negative"),
    "a third in cents": (
        lambda f: f.assign(spend=f["spend"] * np.where(f["id"] % 3, 1, 100)),
        "spend",
        "sizes up to",
    ),
    "zeros": (lambda f: f.assign(age=0), "age", "values that vary"),
    "other levels": (lambda f: f.assign(plan=f["plan"] + "-2"), "plan", "known levels"),
    "class": (lambda f: f.assign(churn="No"), "churn", 'the class "yes"'),
}


@pytest.mark.parametrize("name", BREAKS)
@pytest.mark.parametrize("rows", ["all", "added"])
def test_broken_data_is_named_even_in_one_night_of_a_big_file(tmp_path, name, rows):
    spoil, column, expected = BREAKS[name]
    then = spoil(FIRST) if rows == "all" else pd.concat([FIRST, spoil(NIGHT)], ignore_index=True)
    failure, *others = gate(FIRST, then, tmp_path).failures
    assert {one.column for one in others} <= {column}
    assert failure.column == column and expected in failure.expected
    assert failure.rows == rows


def test_a_missing_column_and_a_short_file(tmp_path):
    assert [str(one) for one in gate(FIRST, FIRST.drop(columns="plan"), tmp_path).failures] == [
        '"plan": expected this column; found it missing.'
    ]
    (failure,) = gate(FIRST, FIRST.head(499), tmp_path).failures
    assert "1,000 rows" in failure.expected and failure.found == "499"


def test_ordinary_new_data_passes_and_drift_is_a_note(tmp_path):
    random = np.random.default_rng(0)
    first = FIRST.assign(degrees=random.normal(1, 3, 1000), month=FIRST["id"] % 2 + 1)
    later = NIGHT.assign(
        degrees=random.normal(28, 4, 60), month=12, joined="2031-07-01", id=NIGHT["id"] + 10**6
    )
    later.loc[:3, "plan"] = "gold"
    validation = gate(first, pd.concat([first, later], ignore_index=True), tmp_path)
    assert validation.failures == []
    assert {finding.column for finding in validation.drift} == {"degrees", "plan"}


@pytest.mark.parametrize("size", [1, 2, 5, 20])
def test_small_batches_raise_no_false_stop(tmp_path, size):
    for seed in range(5):
        assert gate(FIRST, customers(size, seed + 50), tmp_path, batch=True).failures == []


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("ecoli.csv", "column8"),
        ("titanic.csv", "Survived"),
        ("bank.csv", "y"),
        ("housing.csv", "column14"),
        ("ames_train.csv", "SalePrice"),
    ],
)
def test_random_halves_of_public_files_pass(tmp_path, real_data, file, target):
    cells = table_of(real_data / file, target=target).cells
    for seed in range(2):
        half = cells.sample(frac=0.5, random_state=seed)
        assert gate(half, cells.drop(half.index), tmp_path, target).failures == []


def test_the_gate_stops_a_run_and_keeps_edits_until_relearned(here):
    run(save(FIRST), *WORDS)
    path = Path("expectations/churn.json")
    suite = json.loads(path.read_text())
    assert len(gx.ExpectationSuite(**suite).expectations) == len(suite["expectations"])
    own = {
        "type": "expect_column_values_to_be_between",
        "kwargs": {"column": "age", "max_value": 90},
    }
    suite["expectations"].append(own)
    path.write_text(edited := json.dumps(suite))
    assert run(save(pd.concat([FIRST, NIGHT])), *WORDS)["version"] == 2
    for broken, named in [
        (FIRST.replace({"age": {30: 95}}), '"age"'),
        (FIRST.drop(columns="churn"), '"churn"'),
    ]:
        reply = cli("run", save(broken), *WORDS)
        assert reply.code == 3 and named in reply.err and "expected" in reply.err
    assert path.read_text() == edited
    assert [one["champion"] for one in cli("models", "churn", "--json").json] == [False, True]

    assert cli("validate", "churn", save(NIGHT.head(1).drop(columns="churn")), "--json").json[
        "success"
    ]
    reply = cli("validate", "churn", save(NIGHT.assign(spend=NIGHT["spend"] * 100)), "--json")
    assert (reply.code, json.loads(reply.out)["failures"][0]["column"]) == (3, "spend")

    assert run(save(FIRST.drop(columns="plan")), *WORDS, "--relearn")["version"] == 3
    assert "plan" not in path.read_text()
    path.write_text("{")
    reply = cli("run", "table.csv", *WORDS)
    assert reply.code == 2 and "churn.json" in reply.err


def test_two_number_columns_that_swap_places_are_named_but_drift_in_both_is_not(tmp_path):
    first = FIRST.assign(visits=np.random.default_rng(0).poisson(30, 1000))
    failures = gate(
        first, first.assign(age=first["visits"], visits=first["age"]), tmp_path
    ).failures
    assert [(one.column, one.rule) for one in failures] == [
        ("age", "swapped"),
        ("visits", "swapped"),
    ]
    assert '"visits"' in failures[0].found
    assert (
        gate(
            first, first.assign(age=first["age"] - 15, visits=first["visits"] + 15), tmp_path
        ).failures
        == []
    )


def test_a_season_or_a_segment_is_no_break(tmp_path):
    first = FIRST.assign(
        quarter=[f"q{n // 250}" for n in range(1000)], rate=np.arange(1000) // 50 / 7
    )
    night = NIGHT.assign(quarter="q4", rate=1.5, plan="pro")
    assert gate(first, pd.concat([first, night], ignore_index=True), tmp_path).failures == []


@pytest.mark.parametrize("name", [*BREAKS, "none"])
def test_screening_changes_no_verdict(name):
    suite = Suite.learn("job", prepared(FIRST, "churn"))
    table = from_frame(BREAKS[name][0](NIGHT) if name in BREAKS else NIGHT, "night")
    screened, plain = (check(suite, table, screened=way) for way in (True, False))
    assert (screened.failures, screened.drift) == (plain.failures, plain.drift)


@pytest.mark.parametrize("rows", ["months <= 2", "months == 70", "senior == 0", "total < 30"])
def test_a_filtered_batch_is_no_break(tmp_path, rows):
    random = np.random.default_rng(7)
    frame = customers(4000).assign(
        months=random.integers(1, 72, 4000), senior=1 * (random.random(4000) < 0.15)
    )
    frame["total"] = frame["months"] * random.integers(10, 30, 4000)
    assert gate(frame.head(2000), frame.tail(2000).query(rows), tmp_path, batch=True).failures == []


@pytest.mark.parametrize(
    ("kind", "terms", "spoil"),
    [
        ("values_to_be_in_set", {"column": "plan", "value_set": ["Basic", "Plus", "Pro"]}, "Gold"),
        ("values_to_match_regex", {"column": "plan", "regex": "^[A-Z]"}, "pro"),
        ("values_to_be_between", {"column": "joined", "min_value": "2024-01-01"}, "2023-05-01"),
        ("values_to_be_between", {"column": "id", "min_value": 1}, "-1"),
    ],
)
def test_the_users_own_expectations_see_the_users_values(kind, terms, spoil):
    frame = NIGHT.assign(plan=NIGHT["plan"].str.title()).astype("str")
    own = {"type": f"expect_column_{kind}", "kwargs": terms, "meta": {}}
    suite = replace(Suite.learn("job", prepared(frame, "churn")), expectations=[own])
    assert check(suite, from_frame(frame, "rows")).failures == []
    frame.loc[3, terms["column"]] = spoil
    (failure,) = check(suite, from_frame(frame, "rows")).failures
    assert spoil in failure.found


def test_a_format_1_suite_keeps_its_meaning_and_a_misspelt_severity_is_refused(tmp_path):
    terms = {"column": "joined", "min_value": 19_000}
    own = {"type": "expect_column_values_to_be_between", "kwargs": terms, "severity": "Critical"}
    suite = replace(Suite.learn("job", prepared(NIGHT, "churn")), expectations=[own], format=1)
    suite.save(path := tmp_path / "job.json")
    assert check(Suite.load(path), from_frame(NIGHT, "rows")).failures == []
    assert check(Suite.load(path), from_frame(NIGHT.assign(joined="2001-01-01"), "rows")).failures
    path.write_text(path.read_text().replace("Critical", "critcal"))
    with pytest.raises(InputError, match='Did you mean "critical"'):
        Suite.load(path)
