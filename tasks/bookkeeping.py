"""What the main flow says and records between its stages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from foldwise.algorithms.declaration import Algorithm
from foldwise.errors import counted, quoted
from foldwise.job import Job
from foldwise.notes import progress
from foldwise.schema.roles import roles_text
from foldwise.scoring.metrics import Metric
from foldwise.splitting.split import Split
from foldwise.tracking.datasets import dataset_of
from foldwise.tracking.recording import Run, parent_run
from foldwise.tracking.registry import suite_file
from foldwise.tracking.store import Store
from foldwise.validation.gate import GateError
from foldwise.workspace import replacing


@contextmanager
def failures_recorded(store: Store, job: Job) -> Iterator[None]:
    """Data that the gate stops leaves a failed run in MLflow, with what was found."""
    try:
        yield
    except GateError as error:
        with parent_run(store, job) as run:
            run.log_json("validation.json", error.validation and error.validation.to_json())
            raise


def announce(parts: Split, metric: Metric, algorithms: Sequence[Algorithm]) -> None:
    """Says what the run is about to do."""
    data = parts.data
    kind = "regression"
    if data.labels:
        kind = f"classification into {len(data.labels)} classes ({quoted(data.labels, most=5)})"
    better = "higher" if metric.sign > 0 else "lower"
    roles = roles_text(data.roles)
    judge = f"{metric.name}, where {better} is better"
    progress.info(f"The task is {kind}, judged by {judge}. Columns:\n{roles}")
    progress.info(
        f"Training on {counted(len(parts.train), 'row')} in {len(parts.folds)} folds; "
        f"testing on {parts.held_out:,}."
    )
    progress.info(f"Comparing {counted(len(algorithms), 'algorithm')}.")


def log_data(run: Run, job: Job, parts: Split, digest: str) -> Run:
    """The run with its dataset, its suite, and the part that each row is in."""
    workspace = run.store.workspace
    path = workspace.outputs(job.name, run.id) / "split.csv"
    with replacing(path) as draft:
        pd.DataFrame({"row": parts.data.rows, "part": parts.parts()}).to_csv(draft, index=False)
    run.log_file(path)
    run.log_text(suite_file(job.name), workspace.suite(job.name).read_text("utf-8"))
    run.log({"data_digest": digest})
    return run.on(dataset_of(job, parts.data, digest))
