from foldwise.evaluation.entries import Entry
from foldwise.evaluation.outcome import Outcome, conclude
from foldwise.search.folds import Study
from foldwise.tasks.stage import progress, stage


@stage("rank")
def rank(study: Study, entries: list[Entry]) -> Outcome:
    progress.debug("Ranking")
    return conclude(study, entries)
