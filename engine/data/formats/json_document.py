"""One JSON document. Python parses it, since the database takes an array that is cut off after a comma for whole."""

import re
from collections.abc import Iterator
from typing import Any

from engine.data.columns import folded
from engine.data.formats import json_lines
from engine.data.harnesses import recognise
from engine.data.source import Source, Staged
from engine.text import label, listing

_TWO_LINES_OF_OBJECTS = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]+\s*\{")


def read(source: Source) -> Staged:
    text = source.text()
    if _TWO_LINES_OF_OBJECTS.match(text):
        return json_lines.read(source)
    document = json_lines.parse(source, text) if text.strip() else []
    del text
    if source.spec.rows and isinstance(document, dict):
        document = _at(source, document, source.spec.rows)
    rows = _by_rows(document) if isinstance(document, dict) else document
    if not isinstance(rows, list):
        raise source.error(_no_array(source, document))
    for nth, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise source.error("each item of the array must be an object, with a key for each column.", f"item {nth}")
    return json_lines.stage(source, rows, lambda nth: f"item {nth}")


def _at(source: Source, document: dict[str, Any], path: str) -> Any:
    node: Any = document
    for step in path.split("."):
        keys = [key for key in node if folded(key) == folded(step)] if isinstance(node, dict) else []
        if len(keys) != 1:
            raise source.error(f"data.rows names {label(path)}, which is not there. {_arrays_hint(document)}")
        node = node[keys[0]]
    return node


def _by_rows(document: dict[str, Any]) -> list[Any] | None:
    """The rows of a table as pandas saves it: by column (its default), `split` or `table`."""
    data, names = document.get("data"), document.get("columns")
    if document.keys() == {"schema", "data"} and isinstance(data, list):
        return data
    if document.keys() <= {"columns", "index", "data"} and isinstance(data, list) and isinstance(names, list):
        whole = all(isinstance(row, list) and len(row) == len(names) for row in data)
        distinct = len(set(map(str, names))) == len(names)
        return [dict(zip(map(str, names), row, strict=True)) for row in data] if whole and distinct else None
    columns = list(document.values())
    if len(columns) < 2:
        return None
    if all(isinstance(cells, dict) and cells.keys() == columns[0].keys() for cells in columns):
        if all(map(str.isdigit, columns[0])):
            return [{name: cells[index] for name, cells in document.items()} for index in columns[0]]
        return None
    aligned = all(isinstance(cells, list) and len(cells) == len(columns[0]) for cells in columns)
    if aligned and not all(isinstance(cell, dict) for cells in columns for cell in cells[:1]):
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    return None


def _no_array(source: Source, document: Any) -> str:
    if harness := recognise(source.path):
        return f"this looks like a log of {harness}. Read it with data.format: {harness}."
    what = f"data.rows names {label(source.spec.rows)}, which" if source.spec.rows else "the document"
    return f"{what} is not an array of rows. {_arrays_hint(document)}"


def _arrays_hint(document: Any) -> str:
    paths = [label(path) for path in _arrays(document, depth=4)]
    if not paths:
        return "Save the results as an array of objects, one for each run."
    return f"Give the dotted path to them with data.rows: {listing(paths, last='or')}."


def _arrays(node: Any, depth: int) -> Iterator[str]:
    if isinstance(node, dict) and depth:
        for key, child in node.items():
            if isinstance(child, list) and child and isinstance(child[0], dict):
                yield key
            yield from (f"{key}.{path}" for path in _arrays(child, depth - 1))
