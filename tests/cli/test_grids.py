import pytest

from foldwise.cli.grids import parse_grid
from foldwise.errors import InputError


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3, 0.5,None,true,sqrt", [3, 0.5, None, True, "sqrt"]),
        ("(32,16),(64,),8", [(32, 16), (64,), 8]),
        ("[32, 16], [8]", [(32, 16), (8,)]),
        ("'a,b',\"1\"", ["a,b", "1"]),
    ],
)
def test_a_value_may_hold_commas(text, values):
    assert parse_grid([f"mlp.key={text}"]) == {"mlp": {"key": values}}


@pytest.mark.parametrize("entry", ["mlp.key=(32,16", "mlp.key=", "mlp=3", "mlp.key=3)"])
def test_a_malformed_grid_shows_how_to_write_one(entry):
    with pytest.raises(InputError, match=r"\(32,16\),\(64,\)"):
        parse_grid([entry])
