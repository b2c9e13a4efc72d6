"""Later tables of a job are read as its first one was."""

import pandas as pd
import pytest
from support import amounts, prepared

from foldwise.errors import InputError
from foldwise.validation.gate import check
from foldwise.validation.suite import Suite


def with_dates(days):
    return amounts(60).assign(day=[f"{days[n % len(days)]:02}/03/2024" for n in range(60)])


def test_the_gate_and_training_read_a_date_column_alike():
    first = prepared(with_dates([5, 25]))
    suite = Suite.learn("job", first)
    ambiguous = with_dates([5, 7])
    with pytest.raises(InputError, match="--dates"):
        prepared(ambiguous)
    data = prepared(ambiguous, known=suite.schema)
    assert check(suite, data.typed).failures == []
    assert data.values["day"][0] == first.values["day"][0]


def test_a_role_ends_with_the_option_that_set_it():
    frame = amounts().assign(x2=lambda f: f["x2"].round())
    first = prepared(frame, use=["x2=category"])
    assert prepared(frame, known=first.schema).roles["x2"] == "number"


def test_text_labels_stay_text_when_a_file_follows_a_frame(tmp_path):
    frame = amounts().assign(y=lambda f: (f["y"] > 0).map({True: "2", False: "1"}))
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert prepared(tmp_path / "t.csv", known=prepared(frame).schema).labels == ("1", "2")
    assert prepared(pd.read_csv(tmp_path / "t.csv")).labels == (1, 2)
