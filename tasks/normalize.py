import time

from foldwise.search.folds import Study
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import stage


@stage("normalize")
def normalize(execution: Execution, study: Study) -> Study:
    execution.search_started = time.monotonic()
    return study.normalized()
