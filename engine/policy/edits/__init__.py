"""What changed between two versions of a policy, by meaning and after defaults."""

from engine.policy.edits import definitions, gates, standards
from engine.policy.edits.edit import Edit, Effect
from engine.policy.edits.gates import renamed as renamed_gates
from engine.policy.models import Policy

__all__ = ["Edit", "Effect", "compare", "renamed_gates"]

_GRAVEST_FIRST: tuple[Effect, ...] = ("looser", "changed", "tighter")


def compare(old: Policy, new: Policy) -> dict[str, Edit]:
    """Each change by its dotted path: the looser ones first, and those that cannot move a verdict last."""
    found = [edit for topic in (gates, standards, definitions) for edit in topic.edits(old, new)]
    found.sort(key=lambda item: (item[1].effect != "looser", not item[1].decides, _GRAVEST_FIRST.index(item[1].effect)))
    edits: dict[str, Edit] = {}
    for path, edit in found:
        edits.setdefault(path, edit)  # names with dots can make two paths alike; the graver one stands
    return edits
