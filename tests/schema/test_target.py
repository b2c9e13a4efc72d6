import numpy as np
import pytest
from support import amounts, audited, noise, said

from foldwise.errors import InputError


def notes(frame, target="y", **options):
    return said(audited(frame, target, **options).data.notes)


def test_blank_and_infinite_targets_are_dropped_and_counted():
    frame = amounts(100)
    frame.loc[:2, "y"] = [np.nan, np.inf, -np.inf]
    data = audited(frame).data
    assert len(data.y) == 97
    assert "Dropped 3 rows" in said(data.notes)


def test_a_few_whole_numbers_are_classes():
    frame = amounts().assign(y=lambda f: f["y"].clip(-2, 2).round().astype(int))
    assert audited(frame).data.labels == (-2, -1, 0, 1, 2)
    assert "--task regression" in notes(frame)
    assert audited(frame, task="regression").data.labels == ()


def test_true_false_and_neither_are_three_classes():
    assert audited(noise().assign(y=list("TFN") * 100)).data.labels == ("F", "N", "T")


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
