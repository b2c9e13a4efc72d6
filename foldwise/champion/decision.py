"""The rules by which a new version replaces the champion. They are all in `decide`."""

from dataclasses import asdict, dataclass
from typing import Any

from foldwise.result import format_score

HELD = "Version {} stays the champion: it was rolled back to, which holds until the next promote."


# Under --time the newer model has seen later rows, which no contest can give it credit for.
_WORTH_OF_FRESHNESS = 1.1  # as a ratio of errors


@dataclass(frozen=True)
class Contest:
    """The challenger and the champion, each on rows that it didn't train on."""

    metric: str
    rows: int
    challenger_score: float
    champion_score: float
    error_ratio: float  # the challenger's error over the champion's
    is_significantly_worse: bool = False
    by_recipe: bool = False  # the champion's algorithms and settings were fitted on today's folds


@dataclass(frozen=True)
class Case:
    """The facts that a decision rests on."""

    champion: int | None  # its version
    no_promote: bool = False
    is_held: bool = False  # by a rollback
    target_changed: bool = False  # or the task, on request
    unasked_task: str | None = None  # the task that the data has turned into, by itself
    columns_changed: bool = False  # the features, the group or the time
    is_forward: bool = False
    champion_is_usable: bool = True
    champion_is_contradicted: bool = False  # it does worse than a baseline on today's labels
    champion_beats_baseline: bool = False
    challenger_beats_baseline: bool = False
    contest: Contest | None = None  # None if they could not be compared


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
        if self.rule == "needs_review":
            return (
                f"Version {version} waits for a person: {self.reason}. If the data is right, "
                f"promote version {version}."
            )
        if self.promoted:
            return f"Version {version} is the champion now: {self.reason}."
        return f"Version {version} does not replace version {self.champion}: {self.reason}."


def decide(case: Case) -> Decision:
    """The first rule that applies decides."""
    contest = case.contest

    def by(rule: str, promoted: bool, reason: str) -> Decision:
        figures = (
            (contest.champion_score, contest.challenger_score, contest.rows) if contest else ()
        )
        return Decision(promoted, rule, reason, case.champion, *figures)

    if case.no_promote:
        return by("no_promote", False, "the job asks for no promotion")
    if case.champion is None:
        return by("first", True, "there was no champion yet")
    if case.is_held:
        return by("held", False, "the champion was rolled back to")
    if case.target_changed:
        return by("purpose_changed", True, "the job's target or task was changed")
    if case.unasked_task:
        reason = f"the data now looks like {case.unasked_task}; set --task if that is meant"
        return by("task_changed", False, reason)
    # With other columns, the champion's skill may have come from a leak.
    had_skill = case.champion_beats_baseline and not case.columns_changed
    if had_skill and case.champion_is_contradicted:
        reason = f"version {case.champion} does worse than a baseline, as if labels were swapped"
        return by("needs_review", False, reason)
    if had_skill and not case.challenger_beats_baseline:
        return by(
            "no_signal", False, "it doesn't beat the baseline beyond doubt, and the champion did"
        )
    if contest is None:
        if case.champion_is_usable and not case.columns_changed:
            return by("needs_review", False, f"it can't be compared with version {case.champion}")
        return by("no_contest", True, f"version {case.champion} can't answer for this table")
    figures = _figures(contest)
    tolerated = _WORTH_OF_FRESHNESS if case.is_forward else 1
    if contest.is_significantly_worse and contest.error_ratio > tolerated:
        return by("worse", False, f"it is significantly worse {figures}")
    if contest.error_ratio < 1:
        return by("better", True, f"it is better {figures}")
    if contest.is_significantly_worse:
        return by("fresher", True, f"it has seen later rows, and is nearly as good {figures}")
    return by("not_worse", True, f"it is not significantly worse {figures}")


def _figures(contest: Contest) -> str:
    new, old = map(format_score, (contest.challenger_score, contest.champion_score))
    recipe = "'s recipe, refitted on today's table" if contest.by_recipe else ""
    rows = f"{contest.rows:,} rows, each judged by fits that hadn't seen it"
    return f"on {rows} ({contest.metric} {new} against {old} for the champion{recipe})"
