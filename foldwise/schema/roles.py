"""Which columns are features, and which are set aside."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.errors import quoted
from foldwise.job import FEATURE_ROLES
from foldwise.notes import Note, info, only, warning
from foldwise.predictor.columns import Column, name_key
from foldwise.schema.choices import Choices
from foldwise.schema.hashes import mixed, row_hashes
from foldwise.schema.identifiers import is_identifier

_FEW_PATTERNS = 30  # rows that repeat in so few ways hold levels, not copies of an id
_REASONS = {"identifier": "naming rows, not describing them", "constant": "never changing"}


@dataclass(frozen=True)
class Roles:
    by_column: dict[str, str]
    ignored_features: tuple[str, ...]  # ignored columns that would have been features
    notes: list[Note]

    def having(self, *roles: str) -> list[str]:
        """The columns with one of these roles."""
        return [name for name, role in self.by_column.items() if role in roles]


def assign_roles(
    values: pd.DataFrame,
    columns: dict[str, Column],
    choices: Choices,
    known: Collection[str] | None,
    y: np.ndarray,
) -> Roles:
    """A role for each column of `values`. `known` are the columns of the job's first table."""
    # The target only tells a row that is repeated from one that has the same features.
    distinct = values[~pd.Series(mixed(row_hashes(values), pd.factorize(y)[0])).duplicated()]
    if len(distinct) <= min(_FEW_PATTERNS, len(values) / 5):
        distinct = values
    natural = {name: _role(columns[name], distinct[name], choices) for name in values}
    new = _new_columns(natural, choices, known)
    natural |= dict.fromkeys(new, "new")
    roles = natural | dict.fromkeys(choices.ignore, "ignored")
    notes = []
    if new := [name for name in new if name not in choices.ignore]:
        text = (
            f"Set aside {quoted(new)} for being new to this job. If it is known when you predict, "
            "bring it in with --use or --relearn."
        )
        notes.append(warning("new_column", text, only(new)))
    if not set(roles.values()) & set(FEATURE_ROLES):
        identifiers = [name for name, role in roles.items() if role == "identifier"]
        candidates = [name for name in identifiers if columns[name].role == "number"] or identifiers
        if name := only(candidates):
            roles[name] = columns[name].role
            text = f'Kept "{name}", the only feature, although it could be an id.'
            notes.append(warning("identifier_kept", text, name))
    for role, reason in _REASONS.items():
        if names := [name for name in roles if roles[name] == role]:
            text = f"Set aside {quoted(names)} for {reason}; --use brings a column back."
            notes.append(info(role, text, only(names)))
    ignored_features = tuple(name for name in choices.ignore if natural[name] in FEATURE_ROLES)
    return Roles(roles, ignored_features, notes)


def _new_columns(
    roles: dict[str, str], choices: Choices, known: Collection[str] | None
) -> list[str]:
    """Nobody has looked at them, and one may give the target away."""
    if known is None:
        return []
    met = {*map(name_key, known), *map(name_key, choices.use), name_key(choices.time)}
    return [
        name for name, role in roles.items() if role in FEATURE_ROLES and name_key(name) not in met
    ]


def _role(column: Column, cells: pd.Series, choices: Choices) -> str:
    if column.name in choices.use:
        return column.role
    if column.name == choices.group:
        return "group"
    if cells.nunique(dropna=False) <= 1:
        return "constant"
    if column.name == choices.time and column.role == "number":
        return column.role  # a counter of days is what a trend is learned from
    return "identifier" if is_identifier(column.name, column.role, cells) else column.role


def roles_text(roles: dict[str, str]) -> str:
    """A line for each role."""
    names: dict[str, list[str]] = {"target": []}
    for name, role in roles.items():
        names.setdefault(role, []).append(name)
    return "\n".join(f"  {role:<11}{quoted(found, most=30)}" for role, found in names.items())
