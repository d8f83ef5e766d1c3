"""Fits YAML content to a model, and says what does not fit in the user's words."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from engine.policy.problems import LONGEST_QUOTE, MOST_PROBLEMS, Fault, dotted, quote, suggestion
from engine.policy.values import EMPTY, Keys
from engine.text import listing, nearest

Model = TypeVar("Model", bound=BaseModel)

# Words that people reach for, and the keys that they may mean.
_OTHER_WORDS = {
    "at_least": ("min", "minimum", "gte", "above", "threshold"),
    "at_most": ("max", "maximum", "lte", "below", "limit"),
    "incumbent": ("baseline", "control", "current"),
    "candidate": ("challenger", "model"),
    "choose_by": ("best", "choose", "rank_by", "pick"),
    "among": ("candidates",),
    "where": ("filter", "when", "if"),
    "for_each": ("by", "per", "group_by"),
    "files": ("path", "paths", "source"),
    "title": ("name",),
    "notes": ("description",),
    "why": ("description", "reason"),
    "max": ("maximize", "maximise", "higher"),
    "min": ("minimize", "minimise", "lower"),
}


def conform(
    model: type[Model], content: object, cut: Sequence[Keys] = (), stand_ins: Mapping[str, object] | None = None
) -> tuple[Model | None, list[Fault], list[Keys]]:
    """The model of what fits, the faults of what does not, and the keys that were dropped to make it fit.

    `cut` are keys that are known to be unreadable. `stand_ins` fill in for required top-level keys that were dropped.
    """
    content = deepcopy(content)
    dropped = list(cut)
    faults: list[Fault] = []
    while True:
        try:
            return model.model_validate(content), faults, dropped
        except ValidationError as refusal:
            errors = refusal.errors(include_url=False)
        if len(errors) > MOST_PROBLEMS:
            return None, [_fault(model, error, []) for error in errors[: MOST_PROBLEMS + 1]], dropped
        # Unknown keys go first: a misspelt key explains the missing one.
        for error in sorted(errors, key=lambda error: error["type"] != "extra_forbidden"):
            fault = _fault(model, error, dropped)
            if not fault.follows_from(dropped):
                faults.append(fault)
        for error in errors:
            keys = error["loc"]
            dropped.append(keys)
            if error["type"] == "missing" and len(keys) == 1 and stand_ins and keys[0] in stand_ins:
                content = {**stand_ins, **content} if isinstance(content, dict) else content
            elif not _drop(content, keys[:-1] if error["type"] == "missing" else keys, dropped):
                return None, faults, dropped


def _drop(content: Any, keys: Keys, dropped: list[Keys]) -> bool:
    # A list goes whole, since its other items would change places.
    keys = keys[: next((index for index, key in enumerate(keys) if isinstance(key, int)), len(keys))]
    if not keys:
        return False
    for key in keys[:-1]:
        content = content.get(key, {})
    content.pop(keys[-1], None)
    dropped.append(keys)
    return True


def _fault(model: type[BaseModel], error: ErrorDetails, dropped: list[Keys]) -> Fault:
    keys = error["loc"]
    if error["type"] == "extra_forbidden":
        return _unknown_key(model, keys, dropped)
    if error["type"] == "missing":
        about = _fields(_type_at(model, keys[:-1]))[str(keys[-1])].description or ""
        return Fault(keys, f"{dotted(keys)} is missing. Add it. {about}".rstrip(". "), lacks=(keys,))
    subject = dotted(keys) if keys else "This file"
    return Fault(keys, f"{subject} {_complaint(error, _type_at(model, keys))}", lacks=(keys,))


def _complaint(error: ErrorDetails, wanted: Any) -> str:
    value, limits = error["input"], error.get("ctx", {})
    match error["type"]:
        case _ if value is None:
            return EMPTY
        case "value_error" if error["loc"] == ("decide", "candidate") and isinstance(value, list):
            return "must be one name. To pick from several, write `choose_by: <objective>` with `among: [...]`"
        case "value_error":
            return str(limits["error"])
        case "literal_error":
            options = [str(option) for option in get_args(wanted)]
            meant = _meant(value, options) if isinstance(value, str) else None
            fix = f". Did you mean `{meant}`?" if meant else ""
            return f"must be {listing(map(quote, options), 10, 'or')}{fix}"
        case "list_type":
            example = f"[{getattr(value, 'text', value)}]" if isinstance(value, str | float) else "[a, b]"
            return f"must be a list. Write {quote(example)}"
        case "dict_type" | "model_type":
            return f"must be a mapping{', with no `-` before its keys' * isinstance(value, list)}: {_example(wanted)}"
        case "too_short" if not value:
            return "is empty. Fill it in, or delete it"
        case "too_short" | "too_long":
            count = limits.get("min_length", limits.get("max_length"))
            return f"must have {count} items, not {len(value)}. Put quotes around an item that has a comma in it"
        case "bool_type":
            return "must be `true` or `false`"
        case "greater_than_equal":
            return f"must be at least {limits['ge']:,}"
        case "less_than_equal":
            return f"must be at most {limits['le']:,}"
        case "string_type":
            return "must be text. Put it in quotes"
    return f"cannot be read: {error['msg']}"


def _unknown_key(model: type[BaseModel], keys: Keys, dropped: list[Keys]) -> Fault:
    section, key = keys[:-1], str(keys[-1])
    known = list(_fields(_type_at(model, section)))
    homes = [home for home, fields in _sections(model, ()) if key in fields]
    meant = _meant(key, known)
    if homes and not (meant and key in (*_OTHER_WORDS.get(meant, ()), meant + "s", meant[:-1])):
        home = min(homes, key=lambda home: (home[:1] != section[:1], len(home)))
        fix = f"It belongs under {dotted(home)}" if home else "It belongs at the top level: check its indent"
        dropped.append((*home, key))
    else:
        fix = suggestion(meant or "", known, f"The keys here are {listing(known, len(known))}")
        dropped += [(*section, meant)] if meant else []
    return Fault(keys, f"Unknown key {quote(key)}{f' in {dotted(section)}' if section else ''}. {fix}")


def _meant(word: str, known: Sequence[str]) -> str | None:
    by_sense = (key for key in known if word.lower() in _OTHER_WORDS.get(key, ()))
    return next(by_sense, None) or nearest(word[:LONGEST_QUOTE], known)


def _example(wanted: Any) -> str:
    if fields := _fields(wanted):
        required = [key for key, field in fields.items() if field.is_required()]
        return "`{" + ", ".join(f"{key}: ..." for key in required or list(fields)[:2]) + "}`"
    inner = _bare(get_args(wanted)[-1]) if get_args(wanted) else None
    return f"`{{name: {'|'.join(get_args(inner)) if get_origin(inner) is Literal else '...'}}}`"


def _fields(annotation: Any) -> dict[str, Any]:
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return {field.alias or name: field for name, field in annotation.model_fields.items()} if is_model else {}


def _bare(annotation: Any) -> Any:
    """A type without its `Annotated` or `| None`."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = next(part for part in get_args(annotation) if part is not NoneType)
    return annotation


def _type_at(annotation: Any, keys: Keys) -> Any:
    for key in keys:
        fields = _fields(annotation)
        annotation = _bare(fields[key].annotation if key in fields else (None, *get_args(annotation))[-1])
    return annotation


def _sections(annotation: Any, keys: Keys) -> Iterator[tuple[Keys, dict[str, Any]]]:
    if fields := _fields(annotation):
        yield keys, fields
        for key, field in fields.items():
            yield from _sections(_bare(field.annotation), (*keys, key))
    elif get_origin(annotation) in (dict, list):
        yield from _sections(_bare(get_args(annotation)[-1]), (*keys, "<name>"))
