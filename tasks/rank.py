from foldwise.learning.entries import Entry
from foldwise.learning.outcome import Outcome, conclude
from foldwise.learning.study import Study
from foldwise.tasks.stage import progress, stage


@stage("rank")
def rank(study: Study, entries: list[Entry]) -> Outcome:
    progress.debug("Ranking")
    return conclude(study, entries)
