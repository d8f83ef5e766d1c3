"""Writes files so that a kill, a full disk or a second run never leaves half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

DRAFT_PREFIX = ".draft-"  # MkDocs skips names that start with a dot


def replace_file(path: Path, text: str) -> None:
    """Make `text` the content of `path`, in one step."""
    with _draft_of(path) as draft:
        _write(draft, text)
        draft.replace(path)


def create_file(path: Path, text: str) -> bool:
    """Write `path` unless something is there already, and say whether it was written."""
    if os.path.lexists(path):
        return False
    replace_file(path, text)
    return True


def create_folder(path: Path, files: Mapping[str, str]) -> None:
    """Make a folder appear with all its files at once. If another run gets there first, its folder stays."""
    with _draft_of(path) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            _write(draft / name, text)
        try:
            draft.rename(path)
        except OSError:
            if not path.is_dir():
                raise


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(DRAFT_PREFIX + uuid.uuid4().hex)
    try:
        yield draft
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # the draft's name would tell a user nothing
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink(missing_ok=True)


def _write(path: Path, text: str) -> None:
    with path.open("xb") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        os.fsync(file.fileno())
