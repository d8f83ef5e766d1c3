"""`--set a.b.c=value`: edits that are made to a policy's content before it is validated."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

from engine.policy.checks.expressions import names_used
from engine.policy.document import Document, read_document
from engine.policy.models import Policy
from engine.policy.problems import Fault, PolicyError, dotted, overlap, quote, suggestion

_KEY = r'"[^"]+"|[^."=]+'
_SETTING = re.compile(rf"((?:{_KEY})(?:\.(?:{_KEY})){{0,19}})=(.+)", re.DOTALL)


@dataclass(frozen=True)
class Setting:
    typed: str
    keys: tuple[str, ...]
    value: Any

    @classmethod
    def read(cls, typed: str, document: Document) -> Self:
        def refuse(keys: Sequence[str], message: str) -> PolicyError:
            return PolicyError([document.problem(keys, f"--set {quote(typed)}: {message}")])

        if not (match := _SETTING.fullmatch(typed)) or not match[1].isprintable():
            raise refuse((), "write key=value, as in `candidates.vendor.price=1.8`")
        keys = _keys([part.strip().strip('"') for part in re.findall(_KEY, match[1])], document.content)
        try:
            value = read_document(match[2], document.path)
        except PolicyError as error:
            raise refuse(keys, error.problems[0].message) from None
        if value.problems:
            raise refuse(keys, value.problems[0].message)
        setting = cls(typed, keys, value.content)
        if setting.deletes and keys not in document.places:
            raise refuse(keys, f"`null` deletes a key, and the policy has no {dotted(keys)}")
        return setting

    @property
    def deletes(self) -> bool:
        """`null` deletes a key, except where a policy may hold it: a role or a fact."""
        holds_null = len(self.keys) == 3 and (self.keys[0] == "candidates" or self.keys[:2] == ("data", "columns"))
        return self.value is None and not holds_null


def apply(settings: Sequence[Setting], content: Any) -> Any:
    """A copy of `content` with the settings made."""
    if not settings or not isinstance(content, dict):
        return content
    content = deepcopy(content)
    for setting in settings:
        section = content
        for key in setting.keys[:-1]:
            if not isinstance(section.get(key), dict):
                section[key] = {}
            section = section[key]
        section[setting.keys[-1]] = deepcopy(setting.value)
        if setting.deletes:
            del section[setting.keys[-1]]
    return content


def stray_facts(settings: Sequence[Setting], content: Any, policy: Policy) -> list[Fault]:
    """A fact may have any name, so a slip in one would give a what-if that tries nothing."""
    listed = content["candidates"] if isinstance(content.get("candidates"), dict) else {}
    stated = {fact for facts in listed.values() if isinstance(facts, dict) for fact in facts}
    faults = []
    for keys in (setting.keys for setting in settings if setting.keys[0] == "candidates" and len(setting.keys) == 3):
        _, name, fact = keys
        if fact in stated and fact != "label" and name not in listed:
            fix = suggestion(name, listed, "Add it to the policy")
            faults.append(Fault(keys, f"`candidates` has no {quote(name)}. {fix}"))
        elif fact not in {*stated, "label"} and fact.lower() not in names_used(policy):
            fix = suggestion(fact, stated, "Set one that an expression uses")
            faults.append(Fault(keys, f"Nothing uses a fact {quote(fact)}. {fix}"))
    return faults


def blame(settings: Sequence[Setting], faults: Sequence[Fault], already: Sequence[Fault]) -> list[Fault]:
    """Names the setting behind each fault that the file does not have by itself."""

    def blamed(fault: Fault) -> Fault:
        causes = [setting for setting in settings if overlap(setting.keys, fault.keys)] or settings
        named = ", ".join(f"--set {quote(setting.typed)}" for setting in causes)
        return replace(fault, message=f"{named}: {fault.message}")

    return [fault if fault in already else blamed(fault) for fault in faults]


def _keys(parts: list[str], content: Any) -> tuple[str, ...]:
    """Joins the parts that make a name with dots which the policy has, such as `gpt-4.1`."""
    keys = []
    while parts:
        known = content if isinstance(content, dict) else {}
        length = next((n for n in range(len(parts), 1, -1) if ".".join(parts[:n]) in known), 1)
        keys.append(".".join(parts[:length]))
        parts, content = parts[length:], known.get(keys[-1])
    return tuple(keys)
