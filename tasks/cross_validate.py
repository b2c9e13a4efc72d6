import time

from foldwise.algorithms.declaration import Algorithm
from foldwise.result import format_score
from foldwise.search.folds import Study
from foldwise.search.tuning import Tuning, tune
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage


@stage("cross-validate")
def cross_validate(execution: Execution, study: Study, algorithm: Algorithm) -> Tuning:
    tuning = tune(study, algorithm, execution.race)
    execution.search_ended = time.monotonic()
    if tuning.best:
        score = format_score(tuning.best.cv[study.metric.name])
        progress.info(
            f"Tuned {algorithm.name}: {study.metric.name} {score}", extra={"passing": True}
        )
    return tuning
