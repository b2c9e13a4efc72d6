import numpy as np
import pandas as pd
import pytest
from support import compare, noise, said

QUICK = ["logistic_ovr", "decision_tree", "knn"]


def test_noise_repeated_three_times_scores_at_chance():
    frame = pd.concat([noise(200)] * 3, ignore_index=True).assign(id=range(600))
    outcome = compare(frame, algorithms=QUICK)
    assert outcome.ranking.winner.cv["accuracy"] < 0.62
    assert not outcome.ranking.beats_baseline
    assert "400 repeated rows" in said(outcome.notes)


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


def test_rare_classes_are_named_and_kept():
    frame = noise(100)
    frame.loc[:2, "y"] = ["rare", "rare", "single"]
    outcome = compare(frame, algorithms=QUICK)
    split = outcome.split
    assert sorted([*split.train, *split.test]) == list(range(100))
    assert '"rare", "single"' in said(outcome.notes)
    assert {entry.status for entry in outcome.ranking.entries} == {"ok"}
