"""Columns as their source stores them, and how a name or dotted path finds one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from engine.data import limits, spellings
from engine.data.table import Database, quoted
from engine.errors import DataError
from engine.text import label

# A `timestamp` is a time on some clock; an `instant` carries its zone.
Storage = Literal["text", "integer", "float", "boolean", "timestamp", "instant"]


@dataclass(frozen=True)
class Column:
    name: str
    sql: str
    storage: Storage = "text"
    fields: Callable[[], Sequence["Column"]] = tuple  # found on demand, since that may take a scan
    number: str | None = None  # SQL for the cells that are stored as numbers, where each cell has its own type
    named: bool = True


MISSING = Column("", "CAST(NULL AS VARCHAR)")


def headed(column: Column, at: int) -> Column:
    """A column whose header is empty, as that of pandas' index is, goes by its position: `column1`."""
    if re.fullmatch(r"|Unnamed: \d+|__index_level_\d+__", column.name.strip()):
        return replace(column, name=f"column{at + 1}", named=False)
    return column


def folded(name: str) -> str:
    return spellings.plain(name).strip().casefold()


def matches(columns: Sequence[Column], path: str) -> list[tuple[str, Column]]:
    """Each column that a dotted path could mean, with its own spelling. A dot may also be part of a name."""
    wanted = folded(path)
    if whole := [(column.name.strip(), column) for column in columns if folded(column.name) == wanted]:
        return whole
    return [
        (f"{column.name.strip()}.{spelling}", field)
        for column in columns
        if wanted.startswith(prefix := folded(column.name) + ".")
        for spelling, field in matches(column.fields(), wanted.removeprefix(prefix))
    ]


def text_column(name: str, sql: str, database: Database, view: str) -> Column:
    """Text, whose cells have fields if they hold JSON."""
    document = f"CASE WHEN json_valid({sql}) THEN {sql} END"
    is_broken = f"starts_with({sql}, '{{') AND NOT json_valid({sql})"
    return Column(name, sql, fields=_json_fields(name, document, database, view, is_broken))


def json_column(name: str, sql: str, database: Database, view: str, is_broken: str | None = None) -> Column:
    raw = f"CAST({sql} AS VARCHAR)"
    text = (
        f"CASE WHEN starts_with({raw}, '\"') THEN json_extract_string({sql}, '$')"
        f" WHEN {raw} LIKE '%.0' THEN left({raw}, length({raw}) - 2) ELSE nullif({raw}, 'null') END"
    )
    if is_broken:
        text = f"coalesce({text}, CASE WHEN {is_broken} THEN {quoted(spellings.BROKEN_JSON)} END)"
    fields = _json_fields(name, sql, database, view, is_broken)
    return Column(name, text, fields=fields, number=f"TRY_CAST({raw} AS DOUBLE)")


def _json_fields(
    name: str, document: str, database: Database, view: str, is_broken: str | None
) -> Callable[[], Sequence[Column]]:
    @cache
    def fields() -> Sequence[Column]:
        keys = database.rows(f"SELECT DISTINCT unnest(json_keys({document})) FROM {view} LIMIT {limits.COLUMNS + 1}")
        if len(keys) > limits.COLUMNS:
            raise DataError(f"Column {label(name)} has over {limits.COLUMNS:,} different keys.")
        return [
            json_column(key, f"json_extract({document}, {quoted(_pointer(key))})", database, view, is_broken)
            for (key,) in sorted(keys)
        ]

    return fields


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")


def typed_column(name: str, sql: str, kind: Any, database: Database, view: str) -> Column:
    """A column of Parquet or of a frame, whose DuckDB type is `kind`."""
    match kind.id:
        case "varchar":
            return (
                text_column(name, sql, database, view)
                if str(kind) != "JSON"
                else json_column(name, sql, database, view)
            )
        case "boolean":
            return Column(name, sql, "boolean")
        case "double":
            return Column(name, sql, "float")
        case "float" | "decimal":
            # By way of its shortest spelling, or a single-precision 0.7 would fall short of `>= 0.7`.
            return Column(name, f"CAST(CAST({sql} AS VARCHAR) AS DOUBLE)", "float")
        case "interval":
            return Column(name, f"epoch({sql})", "float")
        case "timestamp with time zone":
            return Column(name, sql, "instant")
        case "timestamp" | "timestamp_s" | "timestamp_ms" | "timestamp_ns" | "date":
            return Column(name, f"CAST({sql} AS TIMESTAMP)", "timestamp")
        case "struct":
            fields = [
                typed_column(key, f"struct_extract({sql}, {quoted(key)})", child, database, view)
                for key, child in kind.children
            ]
            return Column(name, f"CAST(to_json({sql}) AS VARCHAR)", fields=lambda: fields)
        case "map" | "list" | "array" | "variant":
            return json_column(name, f"CAST({sql} AS JSON)", database, view)
        case whole if whole.endswith(("int", "integer")):
            return Column(name, sql, "integer")
        case _:
            return Column(name, f"CAST({sql} AS VARCHAR)")
