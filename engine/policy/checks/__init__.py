"""The rules that span several keys. None of them reads data."""

from collections.abc import Iterator

from engine.policy import directions
from engine.policy.checks import costs, data, deciding, expressions, gates, metrics, summary
from engine.policy.models import Policy
from engine.policy.problems import Fault


def faults(policy: Policy) -> Iterator[Fault]:
    for topic in (data, expressions, costs, metrics, gates, directions, deciding, summary):
        yield from topic.faults(policy)
