"""Files that are derived from the records. Each carries a mark, and a file without it is the user's and stays."""

import re
from pathlib import Path

from engine.files import replace_file

MARK = "Derived by engine, which overwrites it"
_HEAD_BYTES = 300
_MARKED = re.compile(rf"{MARK} \((.*?)\)")


def marked(name: str, text: str, stamp: str = "") -> str:
    """`text` with the mark as a comment at its top. `stamp` says what it was derived from."""
    note = f"{MARK} ({stamp})"
    if name.endswith(".md"):
        return text.replace("---\n", f"---\n# {note}\n", 1)  # inside the front matter, which must come first
    return f"<!-- {note} -->\n{text}" if name.endswith(".svg") else f"/* {note} */\n{text}"


def stamp_of(path: Path) -> str | None:
    """What the file was derived from: `missing` if there is no file, and None if it is the user's."""
    try:
        with path.open("rb") as file:
            found = _MARKED.search(file.read(_HEAD_BYTES).decode(errors="replace"))
    except FileNotFoundError:
        return "missing"
    return found[1] if found else None


def remove_derived(path: Path) -> None:
    if stamp_of(path) is not None:
        path.unlink(missing_ok=True)


def write_derived(path: Path, text: str, stamp: str = "") -> None:
    text = marked(path.name, text, stamp)
    found = stamp_of(path)
    if found is not None and (found != stamp or path.read_bytes() != text.encode(errors="replace")):
        replace_file(path, text)
