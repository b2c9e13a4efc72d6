import time
from dataclasses import replace

from foldwise.evaluation.outcome import Outcome
from foldwise.report.page import write_report
from foldwise.result import Result
from foldwise.tasks.execution import Execution
from foldwise.tasks.register import Registered
from foldwise.tasks.stage import progress, stage
from foldwise.tasks.validate import Validated
from foldwise.tracking.pruning import size_of
from foldwise.validation.gate import Validation
from foldwise.workspace import replacing

_LARGE_STORE = 5 * 1024**3


@stage("report")
def report(
    execution: Execution,
    validated: Validated,
    validation: Validation,
    outcome: Outcome,
    registered: Registered,
) -> Result:
    progress.debug("Writing the report")
    recording = execution.recording
    result = _result(execution, validated, validation, outcome, registered)
    started = time.monotonic()
    page, lost = write_report(outcome, result, validation.to_json(), validated.table)
    with replacing(execution.outputs / "report.html") as draft:
        draft.write_text(page, "utf-8")
    now = time.monotonic()
    seconds = {"total": now - execution.started, **result.seconds, "report": now - started}
    result = replace(
        result, notes=result.notes + lost, seconds={k: round(v, 3) for k, v in seconds.items()}
    )
    recording.log_file(execution.outputs / "report.html")
    recording.log_json("validation.json", validation.to_json())
    recording.log_json("leaderboard.json", result.entries)
    recording.log_json("result.json", result.to_json())
    best = result.entries[0]
    scores = {f"test_{name}": score for name, score in (best["test"] or {}).items()}
    times = {f"{name}_seconds": value for name, value in seconds.items()}
    recording.log({"winner": result.winner}, {"cv_mean": best["cv_mean"], **scores, **times})
    # A run that had no time to try anything is worth repeating.
    recording.finish("none" if outcome.ranking.out_of_time else validated.fingerprint)
    return result


def _result(
    execution: Execution,
    validated: Validated,
    validation: Validation,
    outcome: Outcome,
    registered: Registered,
) -> Result:
    study = outcome.study
    ranking = outcome.ranking
    recording = execution.recording
    data = study.data
    metric = study.metric.name
    name = execution.job.name
    notes = outcome.notes + validation.notes + execution.notes
    if (size := size_of(execution.workspace.mlruns)) > _LARGE_STORE:
        notes.append(f"mlruns holds {size / 1e9:.0f} GB. foldwise prune {name} deletes old runs.")
    uris = {key: f"models:/{model_id}" for key, model_id in recording.model_ids.items()}
    return Result(
        name=name,
        task=data.task,
        metric=metric,
        status="trained",
        rows={
            "read": len(validated.table.cells),
            "used": len(study.split.train) + len(study.split.test),
            "train": len(study.split.train),
            "test": len(study.split.test),
        },
        columns=data.roles,
        encoding=validated.table.encoding,
        notes=notes,
        entries=[
            outcome.line(entry)
            | {
                "run_id": recording.children[entry.name].info.run_id,
                "model_uri": uris.get(entry.name),
            }
            for entry in ranking.entries
        ],
        winner=ranking.winner.name,
        beats_baseline=ranking.beats_baseline,
        test_interval=list(ranking.interval) if ranking.interval else None,
        rechecks=[
            {"column": one.column, "kind": one.kind, "cv_mean": one.cv[metric], "cv": one.cv}
            for one in outcome.rechecks
        ],
        verdict=outcome.verdict,
        version=registered.version,
        champion=registered.champion,
        service=registered.service,
        tracking_uri=execution.store.uri,
        run_id=recording.run_id,
        report=str(execution.outputs / "report.html"),
        split=str(execution.outputs / "split.csv"),
        seconds={
            "search": execution.search_ended - execution.search_started,
            "reading": execution.loaded - execution.started,
        },
    )
