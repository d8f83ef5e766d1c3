"""Exit codes."""

from collections.abc import Iterable

FINE = 0
FAILED = 1
COULD_NOT_DECIDE = 2
INCONCLUSIVE = 3
INTERRUPTED = 130

OF_VERDICT = {"go": FINE, "no-go": FAILED, "inconclusive": INCONCLUSIVE, None: COULD_NOT_DECIDE}
_WORST_FIRST = (COULD_NOT_DECIDE, FAILED, INCONCLUSIVE, FINE)


def worst(codes: Iterable[int]) -> int:
    """The code that speaks for several. Having judged nothing is no success."""
    return min(codes, key=_WORST_FIRST.index, default=COULD_NOT_DECIDE)
