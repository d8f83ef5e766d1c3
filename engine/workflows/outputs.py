"""Writes the files that `--output` asks for."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from engine.errors import EngineError
from engine.files import replace_file
from engine.policy.loading import load_policy
from engine.report.formats import render
from engine.report.results import Result
from engine.workflows.mishaps import explain

# No format is written under such a name, and an invalid policy does not say what it would read.
_NEVER_OUTPUT = (".yaml", ".yml", ".csv", ".tsv", ".parquet", ".xlsx", ".gz", ".eval")


def write_outputs(targets: Mapping[Path, str], results: Sequence[Result], data: Sequence[Path]) -> list[str]:
    """Write each file in its format, and say what went wrong with any. An earlier run's verdict never stays in one."""
    problems = []
    for target, format_name in targets.items():
        try:
            if _is_input(target, results, data):
                raise EngineError(f"{target}: --output does not write over policies or results. Choose another name.")
            _write(target, render(format_name, results))
        except (EngineError, OSError) as error:
            problems.append(explain(error))
    return problems


def _is_input(target: Path, results: Sequence[Result], data: Sequence[Path]) -> bool:
    if not target.is_file():
        return False
    named = [*_matches(map(str, data), Path()), *(path for result in results for path in _named_by(result.path))]
    return target.suffix.lower() in _NEVER_OUTPUT or any(path.exists() and path.samefile(target) for path in named)


def _named_by(policy: Path) -> list[Path]:
    try:
        return [policy, *_matches(load_policy(policy).policy.data.files, policy.parent)]
    except EngineError:
        return [policy]


def _matches(patterns: Iterable[str], folder: Path) -> Iterator[Path]:
    for pattern in patterns:
        found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
        yield from (folder / name for name in (pattern, *found))


def _write(target: Path, text: str) -> None:
    # A device, a pipe or the file behind /dev/stdout must be written to, not swapped for a new file.
    if target.as_posix().startswith(("/dev/std", "/dev/fd/")) or (target.exists() and not target.is_file()):
        with target.open("a", encoding="utf-8", errors="replace") as stream:
            stream.write(text)
    else:
        replace_file(Path(os.path.realpath(target)) if target.is_symlink() else target, text)
