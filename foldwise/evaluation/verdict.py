"""The result in a few plain sentences."""

from foldwise.algorithms import position_of
from foldwise.algorithms.declaration import LOG_TARGET
from foldwise.evaluation.ranking import Ranking
from foldwise.evaluation.rechecks import Recheck
from foldwise.notes import Note, info, warning
from foldwise.result import format_score
from foldwise.splitting.split import Split

_MOST_NAMED = 5
_HIGH_SKILL = 0.85  # of one column, where 0 is guessing and 1 is perfect
_NEARLY_ALL = 0.95  # of the winner's skill


def verdict(split: Split, ranking: Ranking, rechecks: list[Recheck]) -> list[Note]:
    """Who won, whether that is more than chance, and what to beware of."""
    winner = ranking.winner
    metric = ranking.metric.name
    cv = format_score(winner.cv[metric])
    return [
        info("winner", f"{winner.name} wins, with {metric} {cv} in cross-validation."),
        _against_baseline(ranking),
        _on_test_rows(split, ranking),
        *_members(ranking),
        *_ties(ranking),
        *_one_column(split, ranking),
        *(_worse_when_declared(ranking, one) for one in rechecks if one.clearly_worse),
    ]


def _against_baseline(ranking: Ranking) -> Note:
    metric = ranking.metric.name
    baseline = format_score(ranking.baseline.cv[metric])
    if ranking.beats_baseline:
        lead = format_score(abs(ranking.winner.cv[metric] - ranking.baseline.cv[metric]))
        return info("beats_baseline", f"That beats the baseline's {baseline} by {lead}.")
    if ranking.out_of_time:
        text = "Nothing beats the baseline, since no other algorithm ended within --budget."
        return warning("out_of_time", text)
    guess = "" if "baseline" in ranking.tied else ", and random guesses often score more"
    text = (
        f"Nothing beats the baseline by more than chance (it scores {baseline}{guess}), "
        "so these columns haven't been shown to predict the target."
    )
    return warning("no_signal", text)


def _on_test_rows(split: Split, ranking: Ranking) -> Note:
    test = ranking.winner.test.get(ranking.metric.name)
    if test is None:
        why = "Test rows are too few" if len(split.test) else "No test rows were held out"
        return info("untested", f"{why}, so that score, the best of many, is a little optimistic.")
    span = ""
    if found := ranking.interval:
        ends = f"{format_score(found.low)} to {format_score(found.high)}"
        span = f" (95% interval {ends})"
        if found.doubt:
            span = f" (roughly {ends}; no surer interval can be had, as {found.doubt})"
    rows = f"{len(split.test):,} {'later' if split.forward else 'unseen'} test rows"
    return info("test_score", f"On {rows} it scores {format_score(test)}{span}.")


def _members(ranking: Ranking) -> list[Note]:
    winner = ranking.winner
    if winner.name != "blend" or not ranking.beats_baseline:
        return []
    shares = ", ".join(f"{name} {weight:.0%}" for name, weight in winner.setting.items())
    text = f"The blend is made of {shares}."
    logged = [one.name for _, one in winner.members if one.setting.get(LOG_TARGET)]
    if logged:
        text += f" It fits {' and '.join(dict.fromkeys(logged))} on a log scale."
    return [info("members", text)]


def _one_column(split: Split, ranking: Ranking) -> list[Note]:
    """A leak that is not exact stays a feature, so the verdict must point at it."""
    data = split.data
    if formulas := [note for note in data.notes if note.code == "near_formula"]:
        return formulas
    strongest = split.strongest
    if strongest is None or len(data.columns) < 2 or strongest.column == data.choices.time:
        return []
    skill = ranking.winner.cv.get("r2", 0)
    if classes := len(data.labels):
        skill = (ranking.winner.cv["balanced_accuracy"] * classes - 1) / (classes - 1)
    if strongest.skill < max(_HIGH_SKILL, _NEARLY_ALL * skill):
        return []
    how = f", by {strongest.by}" if strongest.by else ""
    text = (
        f'"{strongest.column}" alone carries nearly the whole score{how}. If it isn\'t known when '
        f'you predict, add --ignore "{strongest.column}".'
    )
    return [warning("one_column", text, strongest.column)]


def _ties(ranking: Ranking) -> list[Note]:
    tied = [entry for entry in ranking.entries if entry.name in ranking.tied]
    names = [entry.name for entry in tied if entry is not ranking.winner]
    if not names or not ranking.beats_baseline:
        return []
    simplest = min(tied, key=lambda entry: position_of(entry.algorithm)).name
    listed = ", ".join(names)
    if len(names) > _MOST_NAMED:
        listed = f"{', '.join(names[: _MOST_NAMED - 1])} and {len(names) - _MOST_NAMED + 1} more"
    return [info("ties", f"Tied with it: {listed}. The simplest of them all is {simplest}.")]


def _worse_when_declared(ranking: Ranking, recheck: Recheck) -> Note:
    single = ranking.best_single.unfinished
    subject = "it" if single.name == ranking.winner.name else single.name
    metrics = dict.fromkeys([recheck.metric, *(["r2"] if "r2" in recheck.cv else [])])
    figures = " and ".join(
        f"{name} {format_score(recheck.cv[name])} instead of {format_score(single.cv.get(name))}"
        for name in metrics
    )
    column = f'"{recheck.column}"'
    if recheck.kind == "group":
        case = f"for values of {column} that training didn't see"
        use = "new ones"
    else:
        case = f"on rows later in {column} than those of training"
        use = "the future"
    text = (
        f"But {case}, {subject} scores {figures}. To predict {use}, add --{recheck.kind} {column}."
    )
    return warning(f"undeclared_{recheck.kind}", text, recheck.column)
