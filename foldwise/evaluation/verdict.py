"""The result in a few plain sentences."""

from foldwise.evaluation.ranking import Ranking
from foldwise.evaluation.rechecks import Recheck
from foldwise.result import format_score
from foldwise.search.folds import Study


def verdict(study: Study, ranking: Ranking, rechecks: list[Recheck]) -> list[str]:
    winner = ranking.winner
    metric = study.metric.name
    cv = format_score(winner.cv[metric])
    baseline = format_score(ranking.baseline.cv[metric])
    sentences = [f"{winner.name} wins, with {metric} {cv} in cross-validation."]
    if ranking.beats_baseline:
        lead = format_score(abs(winner.cv[metric] - ranking.baseline.cv[metric]))
        sentences.append(f"That beats the baseline's {baseline} by {lead}.")
    elif ranking.out_of_time:
        sentences.append(
            "Nothing beats the baseline, since no other algorithm ended within --budget."
        )
    else:
        guess = "" if "baseline" in ranking.tied else ", which even guessing can outscore"
        sentences.append(
            f"Nothing beats the baseline by more than chance (it scores {baseline}{guess}), "
            "so these columns haven't been shown to predict the target."
        )
    test = winner.evaluated.test.get(metric) if winner.evaluated else None
    if test is None:
        why = "No test rows were held out" if not len(study.split.test) else "Test rows are too few"
        sentences.append(f"{why}, so that score, the best of many, is a little optimistic.")
    else:
        span = (
            f" (95% interval {' to '.join(map(format_score, ranking.interval))})"
            if ranking.interval
            else ""
        )
        rows = f"{len(study.split.test):,} {'later' if study.split.forward else 'unseen'} test rows"
        sentences.append(f"On {rows} it scores {format_score(test)}{span}.")
    tied = [entry.name for entry in ranking.entries[1:] if entry.name in ranking.tied]
    if tied and ranking.beats_baseline:
        simplest = next(one.name for one in study.algorithms if one.name in ranking.tied)
        names = (
            ", ".join(tied) if len(tied) <= 5 else f"{', '.join(tied[:4])} and {len(tied) - 4} more"
        )
        sentences.append(f"Tied with it: {names}. The simplest of them all is {simplest}.")
    sentences += [
        _warning(study, ranking, recheck) for recheck in rechecks if recheck.clearly_worse
    ]
    return sentences


def _warning(study: Study, ranking: Ranking, recheck: Recheck) -> str:
    metrics = dict.fromkeys([study.metric.name, *(["r2"] if "r2" in recheck.cv else [])])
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
    return f"But {case}, it scores {figures}. To predict {use}, add --{recheck.kind} {column}."
