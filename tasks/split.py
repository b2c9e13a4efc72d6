import pandas as pd

from foldwise.algorithms import algorithms_for
from foldwise.errors import counted
from foldwise.schema.roles import choices_of, roles_text
from foldwise.scoring.metrics import metric_for
from foldwise.search.folds import Study
from foldwise.splitting.audit import audit
from foldwise.splitting.split import split_rows
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage
from foldwise.tasks.validate import Validated
from foldwise.workers.resumable import Resumable
from foldwise.workspace import replacing


@stage("split")
def split(execution: Execution, validated: Validated) -> Study:
    """Splits the rows, and audits the training rows for columns that give the target away."""
    job = execution.job
    data = validated.data
    metric = metric_for(job.metric, len(data.labels))
    algorithms = algorithms_for(job, data.task)
    parts = split_rows(data, job.folds, job.test_size, job.seed)
    data = audit(
        data.noting(*parts.notes), parts.distinct_train, choices_of(validated.table, job).use
    )
    kind = f"classification into {len(data.labels)} classes" if data.labels else "regression"
    progress.info(
        f"The task is {kind}, judged by {metric.name}. Columns:\n{roles_text(data.roles)}"
    )
    progress.info(
        f"Training on {counted(len(parts.train), 'row')} in {len(parts.folds)} folds; "
        f"testing on {len(parts.test):,}."
    )
    path = execution.outputs / "split.csv"
    with replacing(path) as draft:
        pd.DataFrame({"row": data.rows, "part": parts.parts()}).to_csv(draft, index=False)
    execution.recording.log_file(path)
    execution.recording.log(params={"data_digest": validated.digest})
    cache = execution.workspace.cache(job.name)
    execution.executor = Resumable(execution.workers, cache, validated.fingerprint)
    if resumed := execution.executor.resumed:
        progress.info(f"Resuming, with {counted(resumed, 'unit')} of work already done.")
    deadline = job.budget and execution.loaded + job.budget
    job = job.model_copy(update={"workers": job.workers or min(execution.workers.count, 8)})
    return Study("main", data, parts, job, metric, tuple(algorithms), execution.executor, deadline)
