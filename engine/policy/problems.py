"""What is wrong with a policy, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import EngineError
from engine.policy.values import Keys
from engine.text import nearest, printable

MOST_PROBLEMS = 100
LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Fault:
    """A mistake that is known by its keys, and not yet by its line."""

    keys: Keys
    message: str
    # Keys whose absence it complains of. If one was there but unreadable, that is the only mistake to report.
    lacks: tuple[Keys, ...] = ()

    def follows_from(self, unreadable: Iterable[Keys]) -> bool:
        return any(overlap(lacking, keys) for keys in unreadable for lacking in self.lacks)


def overlap(one: Keys, other: Keys) -> bool:
    """Whether one of two paths leads through the other."""
    return one[: len(other)] == other[: len(one)]


@dataclass(frozen=True)
class Problem:
    path: Path
    line: int
    column: int
    message: str

    def __str__(self) -> str:
        return printable(f"{self.path}:{self.line}:{self.column}: {self.message}")


class PolicyError(EngineError):
    """A policy cannot be used. It holds every problem found, in the order of the file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: (problem.line, problem.column))
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MOST_PROBLEMS]]
        return "\n".join([*lines, "There are more. Mend these first."] if len(self.problems) > len(lines) else lines)


def quote(text: object) -> str:
    """A name or value from the policy, as a message shows it."""
    shown = str(text)
    return f"`{shown if len(shown) <= LONGEST_QUOTE else shown[:LONGEST_QUOTE] + '...'}`"


def dotted(keys: Keys) -> str:
    """A path as a message shows it: `gates.quality.at_least`, or `slices[1]`."""
    parts = (f"[{key}]" if isinstance(key, int) else f".{key[:LONGEST_QUOTE]}" for key in keys)
    return f"`{''.join(parts).removeprefix('.')}`"


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """A sentence with the name that was probably meant."""
    meant = nearest(name[:LONGEST_QUOTE], known)
    return f"Did you mean {quote(meant)}?" if meant else otherwise
