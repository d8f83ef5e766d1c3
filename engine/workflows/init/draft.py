"""A starter policy while it is put together: each setting with the remark that explains it."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import EngineError
from engine.policy.document import read_document
from engine.policy.loading import PolicyError
from engine.policy.models import DataSpec, Policy
from engine.policy.shape import conform
from engine.policy.what_if import Setting
from engine.text import printable

SCHEMA_NAME = "policy.schema.json"
_WIDTH = 110


@dataclass(frozen=True)
class Entry:
    value: str  # as YAML
    remark: str = ""


@dataclass
class Draft:
    path: Path
    entries: dict[tuple[str, ...], Entry] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)  # what the user should check, in the file and on the screen

    def state(self, typed: str) -> None:
        """Take the user's own KEY=VALUE, which no proposal then overrides."""
        keys = Setting.read(typed, read_document("{}", self.path)).keys
        value = typed.partition("=")[2].strip()
        if "\n" in value:
            raise EngineError(f"--set {printable(typed)}: write the value on one line.")
        self.entries[keys] = Entry(value)

    def has(self, key: str) -> bool:
        """Whether `key` is set, or something above or below it."""
        keys = tuple(key.split("."))
        return any(stated[: len(keys)] == keys[: len(stated)] for stated in self.entries)

    def propose(self, key: str, value: str | Sequence[str] | None, remark: str = "") -> None:
        if not self.has(key):
            self.entries[tuple(key.split("."))] = Entry(as_yaml(value), remark)

    def choices(self) -> dict[str, str]:
        """The settings in the file's order, by short names, for showing."""
        shown = sorted(self.entries, key=lambda keys: list(Policy.model_fields).index(keys[0]))
        names = {keys: re.sub(r"^data\.(columns\.)?|^gates\.|\.full$", "", ".".join(keys)) for keys in shown}
        return {name: self.entries[keys].value for keys, name in names.items() if keys[-1] != "why"}

    def data_spec(self) -> DataSpec:
        document = read_document(self.text(), self.path)
        spec, faults, _ = conform(DataSpec, document.content["data"])
        if faults or spec is None:
            raise PolicyError([document.problem(("data", *fault.keys), fault.message) for fault in faults])
        return spec

    def text(self) -> str:
        lines = [
            f"# yaml-language-server: $schema={SCHEMA_NAME}",
            "#",
            "# A starter. The thresholds marked YOURS are round numbers, not fitted to the data: set your own.",
        ]
        for caution in self.cautions:
            lines += textwrap.wrap(printable(caution), _WIDTH, initial_indent="# Check: ", subsequent_indent="#   ")
        for section in dict.fromkeys([*Policy.model_fields, *(keys[0] for keys in self.entries)]):
            if found := self._lines((section,)):
                lines += ["", *found]
        return "\n".join(lines) + "\n"

    def _lines(self, keys: tuple[str, ...]) -> list[str]:
        head = f"{'  ' * (len(keys) - 1)}{as_yaml(keys[-1])}:"
        entry = self.entries.get(keys)
        if entry:
            line = f"{head} {entry.value}"
            return [f"{line:<38}  # {printable(entry.remark)}" if entry.remark else line]
        below = dict.fromkeys(stated[: len(keys) + 1] for stated in self.entries if stated[: len(keys)] == keys)
        return [head, *(line for inner in below for line in self._lines(inner))] if below else []


def as_yaml(value: str | Sequence[str] | None, *, in_list: bool = False) -> str:
    """YAML that reads back as exactly `value`, without quotes where it needs none."""
    if value is None:
        return "null"
    if not isinstance(value, str):
        return f"[{', '.join(as_yaml(item, in_list=True) for item in value)}]"
    signs = "" if in_list else r",()'\"|=<>+%"
    is_plain = re.fullmatch(rf"(?:\w|\.\./)[-\w./* {signs}]*(?<! )", value)
    if is_plain and not re.fullmatch(r"true|false|null|[\d.e+-]+", value, re.IGNORECASE):
        return value
    if printable(value) == value:
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value)
