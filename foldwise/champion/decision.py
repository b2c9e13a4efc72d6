"""The rules by which a new version replaces the champion. They are all in `decide`."""

from dataclasses import asdict, dataclass
from typing import Any

from foldwise.result import format_score

HELD = "Version {} stays the champion: it was rolled back to, which holds until the next promote."


@dataclass(frozen=True)
class Contest:
    """The challenger and the champion, on the rows that neither trained on."""

    metric: str
    rows: int
    obstacle: str | None = None  # why they could not be compared
    challenger_score: float | None = None
    champion_score: float | None = None
    is_better: bool = False
    is_significantly_worse: bool = False


@dataclass(frozen=True)
class Case:
    """The facts that a decision rests on."""

    champion: int | None  # its version
    no_promote: bool = False
    is_held: bool = False  # by a rollback
    purpose_changed: bool = False
    unasked_task: str | None = None  # the task that the data has turned into, by itself
    champion_beats_baseline: bool = False
    challenger_beats_baseline: bool = False
    contest: Contest | None = None


@dataclass(frozen=True)
class Decision:
    """Whether the challenger is promoted, by which rule, and on what figures."""

    promoted: bool
    rule: str
    reason: str
    champion: int | None
    champion_score: float | None = None
    challenger_score: float | None = None
    rows: int = 0

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if k not in ("reason", "champion")}

    def unless_held(self, held: int | None) -> "Decision":
        """The decision, if no rollback has come to hold the version `held` since it was made."""
        if held is None or not self.promoted:
            return self
        return decide(Case(held, is_held=True))

    def sentence(self, version: int) -> str:
        """What became of the challenger, which was registered as `version`."""
        if self.rule == "no_promote":
            return f"Version {version} is registered, and the champion is left as it was."
        if self.rule == "held":
            return HELD.format(self.champion)
        if self.promoted:
            return f"Version {version} is the champion now: {self.reason}."
        return f"Version {version} does not replace version {self.champion}: {self.reason}."


def decide(case: Case) -> Decision:
    """The first rule that applies decides."""
    contest = case.contest or Contest("", 0)

    def by(rule: str, promoted: bool, reason: str) -> Decision:
        scores = (contest.champion_score, contest.challenger_score)
        return Decision(promoted, rule, reason, case.champion, *scores, contest.rows)

    if case.no_promote:
        return by("no_promote", False, "the job asks for no promotion")
    if case.champion is None:
        return by("first", True, "there was no champion yet")
    if case.is_held:
        return by("held", False, "the champion was rolled back to")
    if case.purpose_changed:
        return by("purpose_changed", True, "the job's target, task or columns were changed")
    if case.unasked_task:
        reason = f"the data now looks like {case.unasked_task}; set --task if that is meant"
        return by("task_changed", False, reason)
    if case.champion_beats_baseline and not case.challenger_beats_baseline:
        return by("no_signal", False, "it doesn't beat the baseline, and the champion did")
    if contest.obstacle:
        return by("no_contest", True, f"no contest was possible: {contest.obstacle}")
    scores = (
        f"{format_score(contest.challenger_score)} against {format_score(contest.champion_score)}"
    )
    figures = f"on the {contest.rows:,} rows that neither trained on ({contest.metric} {scores})"
    if contest.is_significantly_worse:
        return by("worse", False, f"it is significantly worse {figures}")
    if contest.is_better:
        return by("better", True, f"it is better {figures}")
    return by("not_worse", True, f"it is not significantly worse {figures}")
