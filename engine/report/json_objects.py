"""JSON: one object for each policy that was decided."""

from collections.abc import Sequence

from engine.report.results import Decided, Result


def render(results: Sequence[Result]) -> str:
    """One policy gives the text of its `decision.json`, and several give JSON Lines."""
    decisions = [result.decision for result in results if isinstance(result, Decided)]
    return "".join(each.to_json() if len(results) == 1 else each.model_dump_json() + "\n" for each in decisions)
