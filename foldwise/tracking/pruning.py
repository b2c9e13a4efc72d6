"""Deletes old runs. The champion's run, and any version with an alias, is spared."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mlflow.entities import Run

from foldwise.tracking import local_store
from foldwise.tracking.links import view_tag
from foldwise.tracking.reader import FINGERPRINT, OWNER, PARENT
from foldwise.tracking.recording import KIND
from foldwise.tracking.registry import Registry
from foldwise.tracking.store import Store, all_pages


@dataclass(frozen=True)
class Pruned:
    runs: list[str]
    versions: list[int]
    bytes: int


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _old_runs(store: Store, name: str, runs: list[Run], keep: int) -> list[Run]:
    registry = Registry(store, name)
    aliased = set(map(int, store.client.get_registered_model(name).aliases.values()))
    parents = [run for run in runs if run.data.tags.keys() & {OWNER, PARENT, KIND} == {OWNER}]
    finished = [run.info.run_id for run in parents if FINGERPRINT in run.data.tags]
    versions = registry.versions()
    spared = {
        *finished[:keep],
        *(one.card.run_id for one in versions if one.number in aliased or one is versions[-1]),
    }
    return [
        run for run in parents if run.info.run_id not in spared and run.info.status != "RUNNING"
    ]


def prune(store: Store, name: str, keep: int, dry_run: bool) -> Pruned:
    client = store.client
    registry = Registry(store, name)
    registry.require()
    runs = store.runs([store.experiment(name)], deleted=True)
    parents = [run.info.run_id for run in _old_runs(store, name, runs, keep)]
    doomed = [run for run in runs if run.data.tags.get(PARENT, run.info.run_id) in parents]
    run_ids = [run.info.run_id for run in doomed]
    logged = all_pages(client.search_logged_models, [store.experiment(name)])
    models = [model for model in logged if model.source_run_id in run_ids]
    uris = [run.info.artifact_uri for run in doomed] + [model.artifact_location for model in models]
    folders = [Path(url2pathname(urlsplit(uri).path)).parent for uri in uris if store.is_local]
    folders += [store.workspace.outputs(name, run_id) for run_id in parents]
    folders = [folder for folder in folders if folder.is_relative_to(store.workspace.mlruns)]
    versions = [version.number for version in registry.versions() if version.card.run_id in parents]
    pruned = Pruned(parents, versions, sum(map(size_of, folders)))
    if dry_run:
        return pruned
    # Versions go first, so that none is ever left without its files.
    for number in versions:
        client.delete_model_version(name, str(number))
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    for model in models:
        client.delete_logged_model(model.model_id)
    for run in doomed:
        if run.info.lifecycle_stage != "deleted":
            client.delete_run(run.info.run_id)
    experiment = client.get_experiment(store.experiment(name))
    for tag in experiment.tags.keys() & map(view_tag, parents):
        client.delete_experiment_tag(experiment.experiment_id, tag)
    if store.is_local:
        local_store.erase_deleted(store.workspace, run_ids, [model.model_id for model in models])
    return pruned
