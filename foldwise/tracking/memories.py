"""A version's `Memory` as a file of its run."""

from pathlib import Path

import numpy as np

from foldwise.champion.card import Card
from foldwise.champion.memory import Memory
from foldwise.predictor.predictions import Predictions


def memory_file(card: Card) -> str:
    """Its name. A run can give several versions, one for each algorithm."""
    return "seen_rows.npz" if card.format == 1 else f"seen_rows_{card.algorithm}.npz"


def save_memory(memory: Memory, path: Path) -> None:
    assert memory.predicted
    arrays = {
        "keys": memory.keys,
        "lines": memory.lines,
        "targets": memory.targets,
        "groups": memory.groups,
        "values": memory.predicted.values,
        "scores": memory.predicted.scores,
        "is_answered": memory.is_answered,
        "identifier_names": np.array(list(memory.identifiers), dtype=str),
        "identifiers": np.array(list(memory.identifiers.values())),
    }
    present = {name: array for name, array in arrays.items() if array is not None}
    np.savez(path, allow_pickle=False, **present)


def load_memory(card: Card, path: Path) -> Memory:
    with np.load(path) as arrays:
        if card.format == 1:
            return Memory(arrays["arr_0"])
        names = arrays["identifier_names"].tolist()
        return Memory(
            keys=arrays["keys"],
            lines=arrays["lines"],
            targets=arrays["targets"],
            identifiers=dict(zip(names, arrays["identifiers"], strict=True)),
            groups=arrays.get("groups"),
            predicted=Predictions(arrays["values"], arrays.get("scores")),
            is_answered=arrays["is_answered"],
        )
