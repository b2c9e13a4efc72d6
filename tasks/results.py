"""The stages that give a run's result: afresh, or from the last run if nothing has changed."""

import time
from collections.abc import Sequence
from dataclasses import replace

from foldwise.evaluation.outcome import Outcome
from foldwise.notes import Note, progress, warning
from foldwise.report.page import write_report
from foldwise.result import OF_SERVICE, Result, noted
from foldwise.tasks.stage import stage
from foldwise.tasks.versions import Registered
from foldwise.tracking import previous
from foldwise.tracking.entries import Recorded
from foldwise.tracking.links import address_of, link_to_algorithms
from foldwise.tracking.pruning import size_of
from foldwise.tracking.recording import Run
from foldwise.tracking.registry import Registry
from foldwise.tracking.results import log_result
from foldwise.validation.gate import Validation
from foldwise.workspace import replacing

_LARGE_STORE = 5 * 1024**3


@stage("previous-result")
def previous_result(registry: Registry, fingerprint: str) -> Result | None:
    """The last run's result, if it had the same data, options and code."""
    return previous.previous_result(registry, fingerprint)


@stage("report")
def report(
    run: Run,
    name: str,
    outcome: Outcome,
    validation: Validation,
    recorded: Sequence[Recorded],
    registered: Registered,
    seconds: dict[str, float],
) -> Result:
    """Writes the HTML report, and logs the result. `seconds` are the times taken so far."""
    progress.debug("Writing the report")
    started = time.monotonic()
    workspace = run.store.workspace
    notes = [*outcome.notes, *validation.notes, *_worth_noting(registered)]
    if (size := size_of(workspace.mlruns)) > _LARGE_STORE:
        text = f"mlruns holds {size / 1e9:.0f} GB. foldwise prune {name} deletes old runs."
        notes.append(warning("large_store", text))
    result = _result(run, name, outcome, recorded, registered, notes)
    written = write_report(outcome, registered.served, result, validation.to_json())
    path = workspace.outputs(name, run.id) / "report.html"
    with replacing(path) as draft:
        draft.write_text(written.page, "utf-8")
    taken = time.monotonic() - started
    seconds = seconds | {"total": seconds["total"] + taken, "report": taken}
    rounded = {key: round(value, 3) for key, value in seconds.items()}
    result = replace(result, seconds=rounded, **noted(notes + written.lost))
    run.log_file(path)
    run.log_json("validation.json", validation.to_json())
    log_result(run, result, written.plots)
    return result


def _worth_noting(registered: Registered) -> list[Note]:
    """That the first version became the champion goes without saying."""
    is_first = registered.decision.rule == "first"
    notes = [note for note in registered.service if note.code in OF_SERVICE]
    return [note for note in notes if not (is_first and note.code == "decision")]


def _result(
    run: Run,
    name: str,
    outcome: Outcome,
    recorded: Sequence[Recorded],
    registered: Registered,
    notes: list[Note],
) -> Result:
    data = outcome.data
    split = outcome.split
    ranking = outcome.ranking
    served = registered.served
    metric = outcome.metric.name
    folder = run.store.workspace.outputs(name, run.id)
    address = address_of(run.store.workspace, run.store.uri)
    places = {
        one.name: {"run_id": one.run_id, "model_uri": one.model_id and f"models:/{one.model_id}"}
        for one in recorded
    }
    return Result(
        name=name,
        task=data.task,
        metric=metric,
        status="trained",
        rows={
            "read": len(data.table.cells),
            "used": len(split.train) + split.held_out,
            "train": len(split.train),
            "test": split.held_out,
        },
        columns=data.roles,
        encoding=data.table.encoding,
        entries=[outcome.line(entry) | places[entry.name] for entry in ranking.entries],
        winner=ranking.winner.name,
        beats_baseline=ranking.beats_baseline,
        test_interval=ranking.interval_ends,
        rechecks=[
            {"column": one.column, "kind": one.kind, "cv_mean": one.cv.get(metric), "cv": one.cv}
            for one in outcome.rechecks
        ],
        verdict=[note.text for note in outcome.verdict],
        cautions=[note.text for note in outcome.verdict if note.severity == "warning"],
        model={
            "members": served.weights,
            "threshold": served.threshold,
            "rows": served.fitted_rows,
        },
        version=registered.version,
        champion=registered.champion,
        service=[note.text for note in registered.service],
        decision=registered.decision.to_json(),
        tracking_uri=run.store.uri,
        run_id=run.id,
        link=link_to_algorithms(address, run.stored.info.experiment_id, run.id),
        report=str(folder / "report.html"),
        split=str(folder / "split.csv"),
        seconds={},
        **noted(notes),
    )
