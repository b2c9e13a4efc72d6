"""Spellings that one cell leaves open (1,234 and 01/02/2024), settled from the others."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from foldwise.errors import InputError
from foldwise.job import ReadOptions
from foldwise.predictor.columns import Column, plain_numbers
from foldwise.predictor.dates import OPEN_ORDER
from foldwise.predictor.numbers import WRITTEN

_MANY_ROWS = 20
_ODD_SHARE = 0.005


def _proof(mark: str, other: str) -> str:
    """Cells in which `mark` can only be the decimal mark."""
    return (
        rf"[{mark}](?:[0-9]{{1,2}}(?:[^0-9.,]|$)|[0-9]{{4}})|(?:^|[^0-9.,])0?[{mark}][0-9]"
        rf"|[0-9]{{4}}[{mark}][0-9]|[{other}][0-9]{{3}}[.,][0-9]|[' ’][0-9]{{3}}[{mark}][0-9]"
    )


_POINT = re.compile(_proof(".", ","))
_COMMA = re.compile(_proof(",", "."))
_THOUSANDS = re.compile("[0-9][.,][0-9]{3}")


@dataclass(frozen=True)
class Clues:
    """What some cells prove, and an example of a cell that could be read both ways."""

    proven: frozenset[str] = frozenset()
    open_cell: str | None = None
    proof: str | None = None  # a cell that can be read in only one way
    is_lone: bool = False  # one odd cell among many is all the proof
    is_list: bool = False  # its commas may separate the items of lists

    @property
    def verdict(self) -> str | None:
        return next(iter(self.proven)) if len(self.proven) == 1 else None

    @classmethod
    def pooled(cls, clues: Iterable["Clues"]) -> Self:
        return cls(frozenset[str]().union(*(one.proven for one in clues)))


def _first(cells: pd.Series) -> str | None:
    return str(cells.iloc[0]) if len(cells) else None


def decimal_clues(texts: pd.Series, counts: pd.Series) -> Clues:
    cells = texts[texts.str.contains("[.,]")]
    if cells.empty:
        return Clues()
    is_list = _could_be_lists(cells)
    cells = cells[cells.str.fullmatch(WRITTEN.pattern)]
    # Dates and versions have two marks without three digits between them.
    cells = cells[~cells.str.contains(r"[.,](?:[0-9]{0,1}|[0-9]{4,})[.,]|\.[0-9]{2}\.")]
    point = cells.str.contains(_POINT.pattern)
    comma = cells.str.contains(_COMMA.pattern)
    votes = {"point": point.sum(), "comma": comma.sum()}
    # One mistyped cell in a hundred proves nothing.
    proven = {mark for mark, count in votes.items() if count * 10 > max(votes.values())}
    undecided = cells[~point & ~comma & cells.str.contains(_THOUSANDS.pattern)]
    is_lone = proven == {"comma"} and _is_lone(counts[cells.index[comma]], counts)
    return Clues(
        frozenset(proven), _first(undecided), _first(cells[point | comma]), is_lone, is_list
    )


def plain_clues(cells: pd.Series) -> Clues:
    """The same for plain numbers, which fill most of a wide table. It is far quicker."""
    texts = cells[cells.str.contains(".", regex=False)].tolist()
    proof = next(filter(_POINT.search, texts), None)
    unproven = (text for text in texts if not _POINT.search(text))
    open_cell = next(filter(_THOUSANDS.search, unproven), None)
    return Clues(frozenset({"point"} if proof else ()), open_cell, proof)


def _is_lone(proofs: pd.Series, counts: pd.Series) -> bool:
    return bool(proofs.sum() <= max(1, _ODD_SHARE * counts.sum()) and counts.sum() >= _MANY_ROWS)


def _could_be_lists(cells: pd.Series) -> bool:
    """As 1,2,3 is. So are pairs that are all of single digits, or all in rising order."""
    if cells.str.fullmatch(r"[0-9]+(?:, ?[0-9]{1,2}){2,}").any():
        return True
    pairs = cells.str.extract("^([0-9]{1,4}),([0-9]{1,2})$").dropna().astype(int)
    if len(pairs) < len(cells) or (pairs[0] == 0).any():
        return False
    is_rising = len(pairs) > 2 and (pairs[0] < pairs[1]).all()
    return bool(is_rising or (pairs.to_numpy() < 10).all())


def order_clues(texts: pd.Series) -> Clues:
    pattern = rf"^(?:[A-Za-z]+,? )?{OPEN_ORDER}(?:[^0-9]|$)"
    cells = texts[texts.str.match(pattern)]
    if cells.empty:
        return Clues()
    parts = cells.str.extract(pattern)
    first = parts[0].astype(int)
    second = parts[2].astype(int)
    proofs = {
        "day-first": (first > 12) & (second <= 12),
        "month-first": (second > 12) & (first <= 12),
    }
    votes = {order: proof.sum() for order, proof in proofs.items()}
    proven = {order for order, count in votes.items() if count * 10 > max(votes.values())}
    if not proven and len(cells) and (parts[1] == ".").all():
        proven = {"day-first"}
    undecided = cells[(first <= 12) & (second <= 12) & (first != second)]
    return Clues(frozenset(proven), _first(undecided), _first(cells[(first > 12) | (second > 12)]))


@dataclass(frozen=True)
class Conventions:
    """What a whole table and its options say."""

    options: ReadOptions
    origin: str
    semicolons: bool
    decimals: dict[str, Clues]
    orders: dict[str, Clues]

    @classmethod
    def of(
        cls,
        texts: dict[str, pd.Series],
        counts: dict[str, pd.Series],
        options: ReadOptions,
        origin: str,
        separator: str | None,
    ) -> Self:
        decimals = {}
        orders = {}
        for name, cells in texts.items():
            if plain_numbers(cells) is not None:
                decimals[name] = plain_clues(cells)
            else:
                decimals[name] = decimal_clues(cells, counts[name])
                orders[name] = order_clues(cells)
        if separator != ";":
            # Where commas separate things, one cell with a comma is a slip.
            decimals = {
                name: replace(one, proven=frozenset()) if one.is_lone else one
                for name, one in decimals.items()
            }
        return cls(options, origin, separator == ";", decimals, orders)

    def settled(self, column: Column, resaved: bool = False) -> Column:
        """The column with a decimal mark or a date order. One that it has already comes first."""
        if column.role == "number":
            decimal = self.decimal(column.name, column.decimal, resaved)
            has_slip = self.decimals.get(column.name, Clues()).is_lone and decimal != ","
            return replace(column, decimal=decimal, strict=column.strict or has_slip)
        if column.role == "date" and not column.year_first:
            return replace(column, day_first=self.day_first(column.name, column.day_first))
        return column

    def decimal(self, name: str, trained: str | None = None, resaved: bool = False) -> str | None:
        """The column's decimal mark, or None if no cell depends on it.

        A batch that was `resaved` with another separator may prove another mark than training's.
        """
        before = {".": "point", ",": "comma", None: None}[trained]
        usual = None if self.semicolons else "point"
        if resaved and self.decimals.get(name, Clues()).verdict:
            before = None
        own = self.decimals.get(name, Clues())
        found = self._settle(own, self._table_decimal, self.options.decimal, before, usual)
        if found == "":
            raise self._ask(name, self.decimals, "--decimal point or --decimal comma")
        return found and {"point": ".", "comma": ","}[found]

    def holds_lists(self, name: str) -> bool:
        """Whether cells such as 2,3 are lists, since nothing says that commas are decimal marks."""
        has_commas = self.semicolons or "comma" in (self.options.decimal, self._table_decimal)
        clues = self.decimals.get(name, Clues())
        return clues.is_list and not (clues.is_lone or has_commas)

    def day_first(self, name: str, trained: bool | None = None) -> bool | None:
        """Whether the column's dates begin with the day, or None if no cell depends on it."""
        before = {True: "day-first", False: "month-first", None: None}[trained]
        own = self.orders.get(name, Clues())
        found = self._settle(own, self._table_order, self.options.dates, before, None)
        if found == "":
            raise self._ask(name, self.orders, "--dates day-first or --dates month-first")
        return None if found is None else found == "day-first"

    @cached_property
    def _table_decimal(self) -> str | None:
        """What the columns prove together. An odd cell or a list says nothing of other columns."""
        return Clues.pooled(
            clues
            for clues in self.decimals.values()
            if not (clues.is_lone or (clues.is_list and not self.semicolons))
        ).verdict

    @cached_property
    def _table_order(self) -> str | None:
        return Clues.pooled(self.orders.values()).verdict

    @staticmethod
    def _settle(
        own: Clues, of_table: str | None, given: str | None, before: str | None, usual: str | None
    ) -> str | None:
        """The empty text if it stays open."""
        if own.open_cell is None:
            return before or (own.verdict if own.verdict != "point" else None)
        if given:
            return given
        if before:
            return before if own.verdict in (None, before) else ""
        if len(own.proven) > 1:
            return usual or ""
        return own.verdict or of_table or usual or ""

    def _ask(self, name: str, clues: dict[str, Clues], remedy: str) -> InputError:
        own = clues[name]
        if own.verdict and own.proof:
            return InputError(
                f'"{own.proof}" in the column "{name}" of {self.origin} is not written as in '
                f'training, which puts "{own.open_cell}" in doubt too. Mend it, or add {remedy}.'
            )
        return InputError(
            f'"{own.open_cell}" in the column "{name}" of {self.origin} can be read in two '
            f"ways, and the other cells don't settle which. Add {remedy}."
        )
