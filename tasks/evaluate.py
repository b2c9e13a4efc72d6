from foldwise.evaluation import entries
from foldwise.search.folds import Study
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage


@stage("evaluate")
def evaluate(execution: Execution, study: Study, entry: entries.Entry) -> entries.Entry:
    entry = entries.evaluate(study, entry)
    execution.recording.log_entry(study, entry)
    progress.debug(f"Recorded {entry.name}")
    return entry
