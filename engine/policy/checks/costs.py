"""Each cost component is of one kind, and its constants are possible."""

from collections.abc import Iterator

from engine.policy.checks.expressions import tree
from engine.policy.checks.keys import one_form, usable_names
from engine.policy.models import COMPONENT_KEYS, Policy
from engine.policy.problems import Fault, dotted


def faults(policy: Policy) -> Iterator[Fault]:
    yield from usable_names(("cost", "components"), policy.cost.components)
    for name, component in policy.cost.components.items():
        keys = ("cost", "components", name)
        yield from one_form(keys, component, COMPONENT_KEYS, {"amount": ("when",)})
        for key, text in component:
            node = tree(text) if text and key != "when" else None
            if node is None or not isinstance(node.value, float):
                continue
            if key == "spread_over" and node.value <= 0:
                yield Fault((*keys, key), f"{dotted((*keys, key))} must be above 0: it is the period's number of runs")
            elif node.value < 0:
                fix = "Take a discount off the component that it lowers"
                yield Fault((*keys, key), f"{dotted((*keys, key))} is a negative cost. {fix}")
