import numpy as np
import pandas as pd
import pytest
from support import amounts, compare, noise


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
    assert f'--group "{name}"' in outcome.verdict[-1].text
    declared = compare(subjects(name), algorithms=["knn"], metric="r2", group=name)
    assert (declared.data.roles[name], declared.rechecks) == ("group", [])
    assert not declared.ranking.beats_baseline


def test_undeclared_time_is_rechecked():
    days = (np.datetime64("2023-01-01") + np.arange(500)).astype(str)
    walk = noise(500).assign(day=days, y=np.random.default_rng(3).normal(size=500).cumsum())
    outcome = compare(walk, algorithms=["decision_tree"])
    assert '--time "day"' in outcome.verdict[-1].text
    steady = compare(amounts(500).assign(day=days), algorithms=["linear_regression"])
    assert [(one.kind, one.clearly_worse) for one in steady.rechecks] == [("time", False)]
