import time
from pathlib import Path

from foldwise.errors import counted
from foldwise.io.reading import read_source
from foldwise.io.settling import read_settled
from foldwise.io.table import Table
from foldwise.job import is_url
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage


@stage("load")
def load(execution: Execution, unattended: bool) -> Table:
    job = execution.job
    if job.is_example or is_url(job.source):
        table = read_source(job)
    else:
        table = read_settled(Path(job.source), lambda: read_source(job), unattended)
    rows, columns = table.cells.shape
    encoding = f" ({table.encoding})" if table.encoding else ""
    progress.info(
        f"Read {counted(rows, 'row')} and {counted(columns, 'column')} of {table.origin}{encoding}."
    )
    execution.loaded = time.monotonic()
    return table
