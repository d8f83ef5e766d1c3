"""What a table's columns hold, as far as that tells their roles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from engine.data.table import Cell, Table
from engine.errors import DataError
from engine.policy.expressions import ExpressionError, Node, parse
from engine.policy.functions import Kind

MOST_COLUMNS = 300
_DEEPEST_PATH = 3
_GLANCE = 1_000


@dataclass(frozen=True)
class Column:
    name: str  # as `Cell` takes it
    path: tuple[str, ...]

    @property
    def word(self) -> str:
        """Its own name, as the lists of usual names spell it: `Latency (ms)` and `latencyMs` are `latency_ms`."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.path[-1].replace("$", " usd "))
        return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()

    @property
    def expression(self) -> str:
        return ".".join(map(_identifier, self.path))


@dataclass(frozen=True)
class Reading:
    """A column, read as one kind of value."""

    filled: int
    bad: int
    low: float = 0
    high: float = 0
    problem: str | None = None  # why it cannot be read at all

    @property
    def is_clean(self) -> bool:
        return self.filled > 0 and not self.bad and not self.problem


class Survey:
    def __init__(self, table: Table) -> None:
        self._table = table
        self.file_count = len(table.inputs)

    @cached_property
    def rows(self) -> int:
        return int(self._ask("count(*)", ())[0][0])

    @cached_property
    def columns(self) -> list[Column]:
        """Plain columns, then the fields of nested ones."""
        plain: list[Column] = []
        level = [Column(name, (name,)) for name in self._table.columns[:MOST_COLUMNS] if self._is_one((name,))]
        for _ in range(_DEEPEST_PATH):
            fields = self._fields(level)
            plain += [column for column in level if not fields[column]]
            paths = [(*column.path, key) for column in level for key in fields[column]][: MOST_COLUMNS - len(plain)]
            level = [Column(".".join(path), path) for path in paths if self._is_one(path)]
        return plain

    def named(self, words: Sequence[str]) -> list[Column]:
        """The columns that go by one of `words`: plain ones before nested ones, then in the order of `words`."""
        found = [column for column in self.columns if column.word in words]
        return sorted(found, key=lambda column: (len(column.path), words.index(column.word)))

    def by_expression(self, expression: str | None) -> Column | None:
        """The column that `expression` is, if it is no more than one."""
        spellings = ((column, (column.expression, column.name)) for column in self.columns)
        wanted = (expression or "").lower()
        return next((column for column, names in spellings if wanted in map(str.lower, names)), None)

    @cached_property
    def conditions(self) -> list[Column]:
        """The columns that hold only true and false, in any spelling."""
        # Refusing a cell is slow, so the first rows rule most columns out.
        cells = {f"c{at}": Cell(column.name, "condition") for at, column in enumerate(self.columns)}
        flaws = ", ".join(f"count({alias}_bad)" for alias in cells) or "0"
        [bad] = self._table.database.rows(f"SELECT {flaws} FROM ({self._table.select(cells)} LIMIT {_GLANCE})")
        possible = [column for column, count in zip(self.columns, bad, strict=False) if not count]
        return [column for column in possible if self.read(column, "condition").is_clean]

    def read(self, column: Column, kind: Kind) -> Reading:
        ends = ", coalesce(min(c0), 0), coalesce(max(c0), 0)" if kind == "number" else ""
        try:
            reading = Reading(*self._ask(f"count(c0), count(c0_bad){ends}", [column], kind)[0])
            if reading.bad:
                reading = Reading(*self._ask(f"count(c0), count(c0_bad){ends}", [column], kind, careful=True)[0])
        except DataError as error:
            return Reading(0, 0, problem=str(error))
        return reading

    def is_full(self, column: Column) -> bool:
        return self.read(column, "text").filled == self.rows

    def distinct(self, columns: Sequence[Column], *, by_file: bool = False) -> int:
        """How many combinations of values they have."""
        parts = [*(f"c{at}" for at in range(len(columns))), "input_index" if by_file else "0"]
        return int(self._ask(f"count(DISTINCT row({', '.join(parts)}))", columns)[0][0])

    def values(self, column: Column, most: int) -> list[str]:
        """Its commonest values."""
        found = self._ask(
            "c0", [column], ending=f"WHERE c0 IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {most}"
        )
        return [value for (value,) in found]

    def _is_one(self, path: Sequence[str]) -> bool:
        try:
            return self._table.find(path) is not None
        except DataError:  # two columns share the name
            return False

    def _fields(self, columns: Sequence[Column]) -> dict[Column, list[str]]:
        keys = ", ".join(
            f"list_sort(list_distinct(flatten(list(DISTINCT json_keys(CASE WHEN starts_with(c{at}, '{{')"
            f" AND json_valid(c{at}) THEN c{at} END)))))"
            for at in range(len(columns))
        )
        found = self._ask(keys, columns)[0] if columns else ()
        return {column: names or [] for column, names in zip(columns, found, strict=True)}

    def _ask(
        self, what: str, columns: Sequence[Column], kind: Kind = "text", ending: str = "", *, careful: bool = False
    ) -> list[tuple[Any, ...]]:
        cells = {f"c{at}": Cell(column.name, kind) for at, column in enumerate(columns)}
        rows = self._table.select(cells, careful=careful or kind == "text")  # the quick reading does not trim text
        return self._table.database.rows(f"SELECT {what} FROM ({rows}) {ending}")


def _identifier(name: str) -> str:
    try:
        if re.fullmatch(r"\w+", name) and parse(name) == Node("name", path=(name,)):
            return name
    except ExpressionError:
        pass
    return '"' + name.replace('"', '""') + '"'
