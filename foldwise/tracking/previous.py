"""Finds the result of a run that need not be repeated."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import replace

from foldwise.champion.decision import HELD
from foldwise.job import Job
from foldwise.notes import Note, warning
from foldwise.result import OF_SERVICE, Result, noted
from foldwise.tracking.links import address_of, at_address
from foldwise.tracking.registry import Registry
from foldwise.workers.resumable import code_digest
from foldwise.workspace import replacing


def fingerprint_of(job: Job, data_digest: str, own_digests: Sequence[str]) -> str:
    """Changes with the data, the options and the code, that of users' estimators included."""
    described = json.dumps([data_digest, job.recipe(), code_digest(), own_digests], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:32]


def previous_result(registry: Registry, fingerprint: str) -> Result | None:
    """The last run's result, if it had the same data, options and code."""
    reader = registry.reader
    run_id, last_fingerprint = reader.last_finished(registry.name) or ("", "")
    if last_fingerprint != fingerprint:
        return None
    with reader.run_file(run_id, "result.json") as file:
        result = Result.from_json(json.loads(file.read_text("utf-8")))
    champion = registry.champion()
    if registry.find(result.version) is None or (
        champion and not reader.has_model(champion.card.model_id)
    ):
        return None
    # The workspace and the champion may have moved since.
    folder = reader.workspace.outputs(registry.name, result.run_id)
    for name in ("report.html", "split.csv"):
        if not (folder / name).exists():
            with reader.run_file(run_id, name) as file, replacing(folder / name) as draft:
                shutil.copyfile(file, draft)
    held = [
        warning("decision", HELD.format(number)) for number in [registry.held_version()] if number
    ]
    notes = [Note(**one) for one in result.findings if one["code"] not in OF_SERVICE]
    unchanged = f"Nothing changed since version {result.version}; --force trains anyway."
    return replace(
        result,
        status="unchanged",
        champion=champion.number if champion else None,
        service=[unchanged, *map(str, held)],
        decision=dict.fromkeys(result.decision)
        | {"promoted": False, "rule": "unchanged", "rows": 0},
        tracking_uri=reader.uri,
        link=at_address(result.link, address_of(reader.workspace, reader.uri)),
        report=str(folder / "report.html"),
        split=str(folder / "split.csv"),
        **noted(notes + held),
    )
