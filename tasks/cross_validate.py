import time

from foldwise.learning.algorithms.declaration import Algorithm
from foldwise.learning.search import Tuning, tune
from foldwise.learning.study import Study
from foldwise.result import shown
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage


@stage("cross-validate")
def cross_validate(execution: Execution, study: Study, algorithm: Algorithm) -> Tuning:
    tuning = tune(study, algorithm, execution.race)
    execution.search_ended = time.monotonic()
    if tuning.best:
        score = shown(tuning.best.cv[study.metric.name])
        progress.info(
            f"Tuned {algorithm.name}: {study.metric.name} {score}", extra={"passing": True}
        )
    return tuning
