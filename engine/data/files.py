"""Turns names and patterns into files, and keeps a policy's files inside its repository."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.data import limits
from engine.errors import DataError
from engine.text import nearest, printable

_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class File:
    path: Path  # absolute, as it was named
    real: Path  # with symlinks resolved
    name: str  # as records and messages give it

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        return self._unzipped.suffix.lower()

    @property
    def stem(self) -> str:
        return printable(self._unzipped.stem)

    @property
    def _unzipped(self) -> Path:
        return Path(self.path.stem) if self.gzipped else self.path


class Finder:
    """Finds the files that a policy names or, if `given`, those that the user gives in their place."""

    def __init__(self, folder: Path, *, given: bool) -> None:
        self._folder = folder.resolve()
        self._given = given
        self._repository = next((up for up in (self._folder, *self._folder.parents) if (up / ".git").exists()), None)

    def find(self, patterns: Sequence[str], is_results: Callable[[Path], bool]) -> list[File]:
        """Each file once, in a stable order. `is_results` tells a folder in a file's place from a mere subfolder."""
        found: dict[Path, File] = {}
        for pattern in patterns:
            matched = False
            for path in self._matches(pattern, is_results):
                matched = True
                file = self.file(path)
                found[file.real] = min(file, found.get(file.real, file), key=_preference)
                if len(found) > limits.FILES:
                    raise DataError(f"{printable(pattern)}: over {limits.FILES:,} files. Join them into fewer.")
            if not matched:
                raise DataError(self._no_match(pattern))
        return sorted(found.values(), key=lambda file: (file.name, file.real))

    def file(self, path: Path) -> File:
        real = Path(os.path.realpath(path))
        path = Path(os.path.realpath(path.parent)) / path.name
        name = self._name(path)
        self._check_inside(real, name)
        if real.is_dir():
            raise DataError(f"{name} is a folder, not a file. To read the files in it, write {name}/*")
        if not real.exists():
            raise DataError(f"{name} is a link to a file that does not exist.")
        if not real.is_file():
            raise DataError(f"{name} is a pipe or a device, not a file. Save the results to a file first.")
        return File(path, real, name)

    @property
    def _base(self) -> Path:
        return Path.cwd() if self._given else self._folder

    def _name(self, path: Path) -> str:
        if self._given and not path.is_relative_to(self._repository or self._folder):
            return printable(path.name)
        return printable(Path(os.path.relpath(path, self._folder)).as_posix())

    def _check_inside(self, real: Path, name: str) -> None:
        if self._given or self._repository is None:
            return
        if not real.is_relative_to(self._repository):
            raise DataError(
                f"{name} leads outside the repository, and a policy may name only files inside it. "
                "Move the file in, or pass it with --data."
            )
        if ".git" in (part.lower() for part in real.relative_to(self._repository).parts):
            raise DataError(f"{name} is among git's own files, which a policy may not read.")

    def _matches(self, pattern: str, is_results: Callable[[Path], bool]) -> Iterator[Path]:
        if "\0" in pattern:
            return
        parts = Path(pattern).parts
        fixed = next((at for at, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))
        start = self._base.joinpath(*parts[:fixed])
        # Before looking, so that a policy learns nothing of what lies outside.
        self._check_inside(Path(os.path.realpath(start)), printable(pattern))
        if os.path.lexists(self._base / pattern):
            yield self._base / pattern
        elif rest := parts[fixed:]:
            if any("**" in part and part != "**" for part in rest):
                raise DataError(f"{printable(pattern)}: ** must stand alone, as in results/**/*.csv")
            wants_hidden = any(part.startswith(".") for part in rest)
            for path in start.glob("/".join([*rest, "*"] if rest[-1] == "**" else rest)):
                # `~$` starts the lock file that Excel keeps beside an open workbook.
                hidden = any(part.startswith((".", "~$")) for part in path.relative_to(start).parts)
                if (wants_hidden or not hidden) and (is_results(path) or not path.is_dir()):
                    yield path

    def _no_match(self, pattern: str) -> str:
        where = "" if self._given else " Paths in data.files are relative to the policy's folder."
        if _WILDCARD.search(pattern) or "\0" in pattern:
            return f"{printable(pattern)} matches no file.{where}"
        path = self._base / pattern
        close = nearest(path.name, (other.name for other in path.parent.iterdir())) if path.parent.is_dir() else None
        hint = f" Did you mean {printable(str(Path(pattern).with_name(close)))}?" if close else where
        return f"{printable(pattern)}: no such file.{hint}"


def _preference(file: File) -> tuple[bool, str]:
    """Of several names for one file, its own comes before a link's, such as `latest.csv`."""
    return file.path != file.real, file.name
