import shutil
import time
from dataclasses import replace

from foldwise.result import Result
from foldwise.tasks.challenge import HELD
from foldwise.tasks.execution import Execution
from foldwise.tasks.stage import stage
from foldwise.tasks.validate import Validated
from foldwise.tracking.recording import earlier_result
from foldwise.workspace import replacing


@stage("recall")
def recall(execution: Execution, validated: Validated) -> Result | None:
    """The earlier result, if nothing changed. The workspace and champion may have moved since."""
    job = execution.job
    registry = execution.registry
    earlier = earlier_result(execution.store, job.name, validated.fingerprint)
    if earlier is None or registry.find(earlier[1]["version"]) is None:
        return None
    run = earlier[0]
    result = Result.from_json(earlier[1])
    folder = execution.workspace.outputs(job.name, result.run_id)
    for name in ("report.html", "split.csv"):
        if not (folder / name).exists():
            uri = f"{run.info.artifact_uri}/{name}"
            with execution.store.fetched(uri) as file, replacing(folder / name) as draft:
                shutil.copyfile(file, draft)
    champion = registry.champion()
    service = [f"Nothing changed since version {result.version}; --force trains anyway."]
    service += [HELD.format(champion.number)] if champion and registry.is_held() else []
    return replace(
        result,
        status="unchanged",
        champion=champion.number if champion else None,
        service=service,
        notes=[note for note in result.notes if note not in result.service] + service[1:],
        tracking_uri=execution.store.uri,
        report=str(folder / "report.html"),
        split=str(folder / "split.csv"),
        seconds={"total": round(time.monotonic() - execution.started, 3), "search": 0.0},
    )
