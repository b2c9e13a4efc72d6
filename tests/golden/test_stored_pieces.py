"""What format 1 stored must keep its meaning. A change here needs a migration."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.io.table import from_frame
from foldwise.schema.hashes import row_hashes
from foldwise.validation.gate import check
from foldwise.validation.suite import Suite

STORED = Path(__file__).parent
ROWS = pd.DataFrame(
    {
        "age": ["70", "21"],
        "spend": ["$1,200.50", ""],
        "plan": ["Basic", "gold"],
        "joined": ["2024-03-01", "5 May 2025"],
        "note": ["late payment again", "很满意"],
    }
)


def test_row_hashes():
    rows = pd.DataFrame({"a": [1.5, np.nan], "b": pd.Categorical(["是", ""])})
    assert row_hashes(rows).tolist() == [13863748293581199537, 18108823804810550642]


def test_a_suite():
    suite, table = Suite.load(STORED / "suite_1.json"), from_frame(ROWS, "rows")
    assert check(suite, table, ["churn"]).failures == []
    (failure,) = check(suite, table).failures
    assert failure.column == "churn"


def test_a_newer_format_is_refused(tmp_path):
    text = (STORED / "suite_1.json").read_text("utf-8").replace('"format": 1', '"format": 99')
    (tmp_path / "suite.json").write_text(text, "utf-8")
    with pytest.raises(InputError, match="newer foldwise"):
        Suite.load(tmp_path / "suite.json")
