"""Finds policy files, and turns their text into a validated Policy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from engine.errors import EngineError
from engine.policy.document import Document, read_document, read_text
from engine.policy.models import Policy
from engine.policy.problems import PolicyError, Problem, dotted

__all__ = ["PolicyError", "PolicyFile", "Problem", "find_policies", "is_policy_name", "load_policy", "read_policy"]

DEFAULT_FOLDER = Path("policies")


@dataclass(frozen=True)
class PolicyFile:
    path: Path
    text: str
    policy: Policy
    sets: tuple[str, ...]
    document: Document = field(repr=False, compare=False)

    @property
    def id(self) -> str:
        return self.path.stem

    def locate(self, keys: Sequence[str | int]) -> tuple[int, int]:
        """The line and column of the nearest key that exists."""
        return self.document.locate(keys)

    def place(self, keys: Sequence[str | int]) -> str:
        line, column = self.locate(keys)
        return f"{self.path}:{line}:{column}"


def load_policy(path: Path, sets: Sequence[str] = ()) -> PolicyFile:
    """Reads and validates a policy, with each `a.b.c=value` of `sets` applied. Raises PolicyError."""
    return read_policy(read_text(path), path, sets)


def read_policy(text: str, path: Path, sets: Sequence[str] = ()) -> PolicyFile:
    """As `load_policy`, for text that stands for the file at `path`."""
    document = read_document(text, path)
    try:
        policy = Policy.model_validate(document.content)
    except ValidationError as error:
        problems = [document.problem(e["loc"], f"{dotted(e['loc'])}: {e['msg']}") for e in error.errors()]
        raise PolicyError([*document.problems, *problems]) from None
    if document.problems:
        raise PolicyError(document.problems)
    return PolicyFile(path, text, policy, tuple(sets), document)


def is_policy_name(path: Path) -> bool:
    """Whether a file of this name, found in a folder of policies, is one."""
    return path.suffix.lower() in (".yaml", ".yml") and not _is_test(path) and not path.name.startswith(".")


def find_policies(paths: Sequence[Path]) -> list[Path]:
    """The policies that `paths` name, each once. A folder stands for those in it, and no path for `policies/`."""
    if not paths and not DEFAULT_FOLDER.is_dir():
        raise EngineError(f"There is no {DEFAULT_FOLDER}/ folder here. Name a policy file, or run `engine init`.")
    found: dict[Path, Path] = {}
    for path in paths or [DEFAULT_FOLDER]:
        inside = sorted(filter(is_policy_name, path.iterdir())) if path.is_dir() else [path]
        if not inside:
            raise EngineError(f"There is no policy (*.yaml) in {path}/. Name a policy file, or run `engine init`.")
        for file in inside:
            if not _is_test(file):
                found.setdefault(file.absolute(), file)
    if not found:
        raise EngineError(f"{paths[0]} is a policy's test, not a policy. Run it with `engine test`.")
    return list(found.values())


def _is_test(path: Path) -> bool:
    return path.stem.lower().endswith(".test")
