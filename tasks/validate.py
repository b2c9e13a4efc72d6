import hashlib
import json
from dataclasses import dataclass, replace

from foldwise.estimators.columns import name_key
from foldwise.io.table import Table
from foldwise.schema.batch import Schema
from foldwise.schema.dataset import Dataset
from foldwise.schema.roles import prepare
from foldwise.search.folds import Study
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import progress, stage
from foldwise.validation.gate import Validation, check
from foldwise.validation.suite import Suite
from foldwise.workers.resumable import code_digest


@dataclass(frozen=True)
class Validated:
    table: Table
    data: Dataset
    validation: Validation | None  # None until the first file is accepted
    digest: str
    fingerprint: str  # of the data, the options and the code


@stage("validate")
def validate(execution: Execution, table: Table) -> Validated:
    job = execution.job
    workspace = execution.workspace
    path = workspace.suite(job.name)
    validation = None
    if path.exists() and not job.relearn:
        suite = Suite.load(path)
        ignored = set(map(name_key, job.ignore))
        excused = [column.name for column in suite.columns if name_key(column.name) in ignored]
        validation = check(suite, table, job, excused, workspace.accepted_rows(job.name))
        if validation.failures:
            execution.recording.log_json("validation.json", validation.to_json())
            raise validation.error(path)
        progress.info(f"The data meets the {validation.checked} expectations in {path.name}.")
    data = prepare(table, job)
    digest = data.digest()
    described = json.dumps([digest, job.recipe(), code_digest()], sort_keys=True)
    return Validated(
        table, data, validation, digest, hashlib.sha256(described.encode()).hexdigest()[:32]
    )


@stage("accept")
def accept(execution: Execution, validated: Validated, study: Study) -> Validation:
    """Learns the suite from the first file that passes the audit, and remembers the file's rows."""
    job = execution.job
    workspace = execution.workspace
    table = validated.table
    validation = validated.validation
    data = study.data
    if validation is None:
        suite = Suite.learn(job.name, table, Schema.of(data, table), job, bool(data.labels))
        validation = replace(check(suite, table, job), learned=True)
        workspace.accepted_rows(job.name).unlink(missing_ok=True)
        suite.save(workspace.suite(job.name))
        progress.info(f"Learned {validation.checked} expectations: {workspace.suite(job.name)}")
    validation.accept(workspace.accepted_rows(job.name))
    execution.recording.log_file(workspace.suite(job.name))
    return validation
