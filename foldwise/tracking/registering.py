"""Adds versions to the registry, and moves the champion."""

import json
from contextlib import suppress
from dataclasses import asdict

from mlflow.exceptions import MlflowException

from foldwise.champion.card import Card
from foldwise.champion.memory import Memory
from foldwise.predictor.schema import Schema
from foldwise.result import format_score
from foldwise.summary import plain
from foldwise.tracking.memories import memory_file, save_memory
from foldwise.tracking.recording import Run
from foldwise.tracking.registry import CARD, CHAMPION, HELD, SCHEMA_FILE, Registry, Version
from foldwise.tracking.store import Store


def register(run: Run, name: str, card: Card, schema: Schema, memory: Memory) -> Version:
    """Makes a version of the card's model, after logging the files that `Registry` reads back."""
    run.log_json(SCHEMA_FILE, schema.to_json())
    with run.logging_file(memory_file(card)) as path:
        save_memory(memory, path)
    store = run.store
    if store.model(name) is None:
        with suppress(MlflowException):  # another workspace was quicker
            store.client.create_registered_model(name, description=_about(name, schema))
    source = store.client.get_logged_model(card.model_id).artifact_location
    tags = {CARD: json.dumps(asdict(card)), "algorithm": card.algorithm, "fit": card.fit_in_words()}
    score = f"{card.metric} {format_score(card.cv_mean)}"
    about = f"{card.algorithm}, {card.fit_in_words()}. In cross-validation, {score}."
    made = store.client.create_model_version(
        name, source, run.id, tags, description=about, model_id=card.model_id
    )
    # Without this, the logged model's page says "Not registered".
    registered_as = json.dumps([{"name": name, "version": made.version}])
    store.client.set_logged_model_tags(card.model_id, {"mlflow.modelVersions": registered_as})
    return Registry(store, name).get(int(made.version))


def _about(name: str, schema: Schema) -> str:
    return plain(
        f'Predicts "{schema.target.name}". Each run of {name} adds its winner as a version. '
        f"foldwise predict uses the one with the alias {CHAMPION}, and foldwise promote moves that."
    )


def crown(store: Store, name: str, number: int) -> None:
    store.client.set_registered_model_alias(name, CHAMPION, str(number))


def promote(store: Store, name: str, number: int) -> bool:
    """Whether this was a rollback, which holds until the next promotion."""
    registry = Registry(store, name)
    registry.get(number)
    champion = registry.champion()
    is_back = champion is not None and number < champion.number
    store.client.set_registered_model_tag(name, HELD, number if is_back else "no")
    crown(store, name, number)
    return is_back
