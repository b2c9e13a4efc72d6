from dataclasses import replace

import pytest

from foldwise.champion.decision import Case, Contest, decide

CLOSE = Contest("rmse", 200, challenger_score=1.01, champion_score=1.0, error_ratio=1.01)
USUAL = Case(3, champion_beats_baseline=True, challenger_beats_baseline=True, contest=CLOSE)
WORSE = replace(CLOSE, challenger_score=2.0, error_ratio=2.0, is_significantly_worse=True)


@pytest.mark.parametrize(
    ("facts", "rule", "promoted"),
    [
        ({}, "not_worse", True),
        ({"champion": None}, "first", True),
        ({"champion": None, "no_promote": True}, "no_promote", False),
        ({"is_held": True, "target_changed": True}, "held", False),
        ({"target_changed": True, "contest": WORSE}, "purpose_changed", True),
        ({"unasked_task": "regression"}, "task_changed", False),
        ({"challenger_beats_baseline": False}, "no_signal", False),
        ({"contest": WORSE}, "worse", False),
        ({"contest": replace(CLOSE, error_ratio=0.9)}, "better", True),
        ({"champion_is_contradicted": True}, "needs_review", False),
        ({"contest": None}, "needs_review", False),
        ({"contest": None, "champion_is_usable": False}, "no_contest", True),
        ({"columns_changed": True, "challenger_beats_baseline": False}, "not_worse", True),
        ({"columns_changed": True, "contest": WORSE}, "worse", False),
        ({"is_forward": True, "contest": replace(WORSE, error_ratio=1.05)}, "fresher", True),
        ({"is_forward": True, "contest": WORSE}, "worse", False),
    ],
)
def test_the_first_rule_that_applies_decides(facts, rule, promoted):
    decision = decide(replace(USUAL, **facts))
    assert (decision.rule, decision.promoted) == (rule, promoted)


def test_a_rollback_in_mid_run_holds():
    assert not decide(USUAL).unless_held(2).promoted
    assert decide(USUAL).unless_held(None).promoted
