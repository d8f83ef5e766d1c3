"""Which way each metric points, as JSON Schema. Editors and `validate` apply the same assertions."""

from collections.abc import Iterator, Mapping
from typing import Any

from engine.policy.catalogue import FAMILIES, METRICS
from engine.policy.forms import Direction
from engine.policy.models import BOUND_OF, Policy
from engine.policy.problems import Fault, dotted, quote

Schema = dict[str, Any]
_BETTER = {"max": "more is better", "min": "less is better"}
_MEANINGS = {name: metric.meaning for name, metric in METRICS.items()} | {each.name: each.meaning for each in FAMILIES}


def assertions(custom: Mapping[str, Direction]) -> Schema:
    """A schema that refuses an objective or a gate that points the wrong way."""
    directions = {name: metric.direction for name, metric in METRICS.items()} | dict(custom)
    objectives = {
        "properties": {name: _objective(direction, name) for name, direction in directions.items()},
        "patternProperties": {family.pattern: _objective(family.direction, family.name) for family in FAMILIES},
    }
    gate = {"allOf": [_gate(direction, directions) for direction in BOUND_OF]}
    return {"properties": {"objectives": objectives, "gates": {"additionalProperties": gate}}}


def faults(policy: Policy) -> Iterator[Fault]:
    from jsonschema import Draft7Validator

    custom = {name: metric.direction for name in policy.metrics if (metric := policy.metric(name))}
    content = policy.model_dump(include={"objectives", "gates"}, exclude_none=True)
    for error in Draft7Validator(assertions(custom)).iter_errors(content):
        keys = tuple(error.absolute_path)
        name = str(keys[1]) if keys[0] == "objectives" else content["gates"][keys[1]]["metric"]
        if metric := policy.metric(name):
            right = f"{name}: {metric.direction}" if keys[0] == "objectives" else BOUND_OF[metric.direction]
            why = f"for {quote(name)} {_BETTER[metric.direction]}"
            yield Fault(keys, f"{dotted(keys)} points the wrong way: {why}. Write {quote(right)}")


def _objective(direction: Direction, name: str) -> Schema:
    return {
        "description": f"{_MEANINGS.get(name, name)}. Must be `{direction}`: {_BETTER[direction]}.",
        "const": direction,
    }


def _gate(direction: Direction, directions: Mapping[str, Direction]) -> Schema:
    names = {"enum": [name for name, its in directions.items() if its == direction]}
    families = [{"type": "string", "pattern": family.pattern} for family in FAMILIES if family.direction == direction]
    wrong = next(bound for bound in BOUND_OF.values() if bound != BOUND_OF[direction])
    advice = f"For this metric {_BETTER[direction]}, so it takes `{BOUND_OF[direction]}`."
    return {
        "if": {"required": ["metric"], "properties": {"metric": {"anyOf": [names, *families]}}},
        # VS Code shows `errorMessage`; other validators skip it.
        "then": {"properties": {wrong: {"not": {}, "description": advice, "errorMessage": advice}}},
    }
