"""Makes a version of an algorithm that didn't win the latest run."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from foldwise.champion.incumbent import metric_of_card
from foldwise.champion.recipe import algorithm_of
from foldwise.errors import InputError, suggestion
from foldwise.finishing.learning import Candidate, honest_predictions, learn
from foldwise.finishing.serving import Part, Served, fit_on_all_rows, parts_of, with_spread
from foldwise.io.sources import read_source
from foldwise.job import Job
from foldwise.predictor.finish import Finish
from foldwise.predictor.model import Model
from foldwise.predictor.predictions import Predictions
from foldwise.schema.preparing import prepare
from foldwise.scoring import statistics
from foldwise.scoring.intervals import Scored, interval
from foldwise.scoring.metrics import Metric
from foldwise.search.preprocessing import normalize
from foldwise.search.trials import Trial
from foldwise.search.tuning import Tuning
from foldwise.splitting.audit import audit
from foldwise.splitting.split import Split, split_rows
from foldwise.tracking.entries import read_predictions
from foldwise.tracking.loading import load_model, packages_of
from foldwise.tracking.models import log_model, runs_todays_code
from foldwise.tracking.recording import Run
from foldwise.tracking.registering import register
from foldwise.tracking.registry import Registry, Version
from foldwise.tracking.store import Store
from foldwise.validation.suite import Suite
from foldwise.workers.inline import Inline


def version_of_algorithm(store: Store, job_name: str, name: str) -> Version:
    """Finishes that algorithm of the latest run, and registers it.

    It is fitted on all rows if the run's table can still be read as it was.
    """
    registry = Registry(store, job_name)
    versions = registry.versions()
    siblings = [one for one in versions if one.card.run_id == versions[-1].card.run_id]
    if made := [one for one in siblings if one.card.algorithm == name]:
        return made[0]
    winner = siblings[0]
    line = _line(registry, winner, name)
    schema = registry.schema(winner)
    model_id = line["model_uri"].removeprefix("models:/")
    stored = load_model(store, model_id, schema)
    if not runs_todays_code(stored):
        raise InputError("The latest run was made by another foldwise. Run the job again first.")
    metric = metric_of_card(winner.card, schema.labels)
    memory = registry.memory(winner)
    lines, folds, y, predicted = read_predictions(store, line["run_id"], schema.labels)
    rows = np.searchsorted(memory.lines, lines)
    finish = stored.finish
    if finish is None and schema.labels:
        finish, predicted = _finished(predicted, y, folds, metric)
    honest = Scored(y, predicted, rows if memory.groups is None else memory.groups[rows])
    split = _same_table(store, registry, winner)
    parts = _parts(registry, line)
    model = Model(schema, stored.normalizer, stored.members, finish)
    refitted = split and _refitted(split, parts, model, metric)
    if refitted:
        model, parts = refitted
    if not schema.labels:
        model = with_spread(model, honest, split and split.data.values, rows, forward=False)
    served = Served(
        model,
        parts,
        packages_of(store, model_id),
        metric,
        bool(refitted),
        rows,
        honest,
        honest[folds >= 0],
    )
    run = Run(store, store.client.get_run(winner.card.run_id))
    span = interval(metric, honest[folds < 0], 0, honest[folds >= 0]) if line["test"] else None
    chance = statistics.chance_of(metric, y, predicted, honest.units, seed=0, folded=True)
    served_id = log_model(run, f"{name}_served", model, served.packages, line["params"])
    child = Run(store, store.client.get_run(line["run_id"]))
    child.log(metrics={"cv_mean": line["cv_mean"]}, model_id=served_id)
    card = replace(
        winner.card,
        algorithm=name,
        cv_mean=line["cv_mean"],
        test_score=(line["test"] or {}).get(metric.name),
        test_interval=[span.low, span.high] if span else None,
        beats_baseline=winner.card.beats_baseline and chance < statistics.LEVEL,
        model_id=served_id,
        scored_model_id=model_id,
        refitted=served.is_refitted,
        parts=list(map(asdict, parts)),
        threshold=served.threshold,
        promise=served.promise(),
        fingerprint="",
    )
    return register(run, job_name, card, schema, memory.with_answers(rows, predicted))


def _line(registry: Registry, version: Version, name: str) -> dict[str, Any]:
    lines = {one["algorithm"]: one for one in registry.stored_json(version, "leaderboard.json")}
    if name not in lines:
        raise InputError(f'The latest run has no algorithm "{name}". {suggestion(name, lines)}')
    if lines[name]["status"] != "ok":
        raise InputError(f'"{name}" has no model in the latest run: {lines[name]["reason"]}.')
    return dict(lines[name])


def _finished(
    predicted: Predictions, y: np.ndarray, folds: np.ndarray, metric: Metric
) -> tuple[Finish, Predictions]:
    """The finish that the folds teach, and the honest answers. The test rows come last."""
    validated = folds >= 0
    candidates = [Candidate(predicted[validated])]
    finish = learn(candidates, y[validated], metric).finish
    parts = [honest_predictions(candidates, y[validated], folds[validated], metric)]
    if not validated.all():
        parts.append(finish([predicted[~validated]]))
    return finish, Predictions.joined(parts)


def _parts(registry: Registry, line: dict[str, Any]) -> tuple[Part, ...]:
    with registry.reader.run_file(line["run_id"], "parts.json") as file:
        return tuple(Part(**part) for part in json.loads(file.read_text("utf-8")))


def _same_table(store: Store, registry: Registry, version: Version) -> Split | None:
    """The run's data, unless its source is gone or has changed."""
    job = Job(**registry.stored_json(version, "job.json"))
    try:
        with registry.suite(version) as file:
            data = prepare(read_source(job), job, Suite.load(file).schema)
    except InputError:
        return None
    digest = store.client.get_run(version.card.run_id).data.params["data_digest"]
    return audit(split_rows(data, job)) if data.digest() == digest else None


def _refitted(
    split: Split, parts: tuple[Part, ...], model: Model, metric: Metric
) -> tuple[Model, tuple[Part, ...]] | None:
    folds = normalize(replace(split, folds=split.folds[:1]), model.normalizer.scaling, Inline())
    tunings = [
        Tuning(algorithm, metric, (), Trial(algorithm.settings(folds.problem)[0]))
        for part in parts
        if (algorithm := algorithm_of(part.algorithm, part.setting, model))
    ]
    if (found := fit_on_all_rows(folds, tunings, model.finish)) is None:
        return None
    whole, members = found
    return whole, parts_of([part.weight for part in parts], members)
