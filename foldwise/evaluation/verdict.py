"""The result in a few plain sentences."""

from foldwise.algorithms import position_of
from foldwise.evaluation.ranking import Ranking
from foldwise.evaluation.rechecks import Recheck
from foldwise.notes import Note, info, warning
from foldwise.result import format_score
from foldwise.splitting.split import Split

_MOST_NAMED = 5


def verdict(split: Split, ranking: Ranking, rechecks: list[Recheck]) -> list[Note]:
    """Who won, whether that is more than chance, and what to beware of."""
    winner = ranking.winner
    metric = ranking.metric.name
    cv = format_score(winner.cv[metric])
    return [
        info("winner", f"{winner.name} wins, with {metric} {cv} in cross-validation."),
        _against_baseline(ranking),
        _on_test_rows(split, ranking),
        *_ties(ranking),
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
    guess = "" if "baseline" in ranking.tied else ", which even guessing can outscore"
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
    if ranking.interval:
        span = f" (95% interval {' to '.join(map(format_score, ranking.interval))})"
    rows = f"{len(split.test):,} {'later' if split.forward else 'unseen'} test rows"
    return info("test_score", f"On {rows} it scores {format_score(test)}{span}.")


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
    metrics = dict.fromkeys([ranking.metric.name, *(["r2"] if "r2" in recheck.cv else [])])
    figures = " and ".join(
        f"{name} {format_score(recheck.cv[name])} "
        f"instead of {format_score(ranking.winner.cv.get(name))}"
        for name in metrics
    )
    column = f'"{recheck.column}"'
    if recheck.kind == "group":
        case = f"for values of {column} that it has not seen"
        use = "new ones"
    else:
        case = f"on rows later in {column} than those it learned from"
        use = "the future"
    text = f"But {case}, it scores {figures}. To predict {use}, add --{recheck.kind} {column}."
    return warning(f"undeclared_{recheck.kind}", text, recheck.column)
