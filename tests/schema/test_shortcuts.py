"""The quick ways to read a column, against the thorough ones."""

import re
import sys
from unittest.mock import patch

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from foldwise.io.table import SPACE
from foldwise.job import ReadOptions
from foldwise.predictor.columns import Column, plain_numbers
from foldwise.schema import inference
from foldwise.schema.conventions import Clues, Conventions, decimal_clues, order_clues, plain_clues

FRACTIONS = st.from_regex(r"-?[0-9]{1,9}\.[0-9]{1,5}", fullmatch=True)
NUMBERS = st.from_regex(r"(-?([0-9]{1,5}\.?[0-9]{0,4}|\.[0-9]{1,3})(e-?[0-9])?)?", fullmatch=True)


@given(st.lists(NUMBERS, min_size=1, max_size=12, unique=True))
def test_plain_numbers_give_the_clues_that_any_cells_would(texts):
    cells = pd.Series(texts, dtype="str")
    assert plain_numbers(cells) is not None
    assert plain_clues(cells) == decimal_clues(cells, pd.Series(1, cells.index))
    assert order_clues(cells) == Clues()


@given(st.lists(FRACTIONS, min_size=3, max_size=25, unique_by=float))
def test_plain_fractions_are_read_as_a_full_look_would(texts):
    cells = inference.Cells.of(pd.Series(texts, dtype="str"), ())
    conventions = Conventions.of({"x": cells.texts}, {"x": cells.counts()}, ReadOptions(), "", ",")
    quick = inference.infer(Column("x", ""), cells, conventions)
    with patch.object(inference, "_are_plain_fractions", return_value=False):
        assert inference.infer(Column("x", ""), cells, conventions) == quick


def test_the_spelt_out_spaces_are_pythons():
    everything = "".join(map(chr, range(sys.maxunicode)))
    assert re.findall(SPACE, everything) == re.findall(r"\s", everything)
