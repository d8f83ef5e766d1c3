"""Lays out text for a terminal: at most 80 columns, and colour only on request."""

import io
import re
import shutil
from collections.abc import Callable, Iterable
from typing import TypeVar

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from engine.text import printable

WIDTH = 80
NARROWEST = 40
_INDENT = "  "
_NAME_PART = re.compile(r"[^ /_:@-]*[ /_:@-]*")
Item = TypeVar("Item")


def lay_out(items: Iterable[Item], write: Callable[[Console, Item], None], colour: bool) -> str:
    """What `write` prints for each item, with a rule between two."""
    output = io.StringIO()
    console = Console(
        file=output,
        width=min(WIDTH, max(NARROWEST, shutil.get_terminal_size((WIDTH, 0)).columns)),
        force_terminal=colour,
        force_jupyter=False,
        color_system="standard" if colour else None,
        legacy_windows=False,
    )
    for number, item in enumerate(items):
        if number:
            console.print("", text("─" * console.width, "dim"), "", sep="\n")
        write(console, item)
    return "".join(line.rstrip() + "\n" for line in output.getvalue().splitlines())


def text(words: str, style: str = "") -> Text:
    """Text that Rich reads no markup in."""
    return Text(printable(" ".join(words.split())), style, overflow="fold")


def folded(name: str, width: int) -> Text:
    """A name in lines that end between its parts. The later ones are indented, so as not to look like other names."""
    lines = [""]
    for part in _NAME_PART.findall(text(name).plain):
        fits = cell_len(part.rstrip()) <= width - len(_INDENT)
        for piece in [part] if fits else chop_cells(part, 2):
            if cell_len((lines[-1] + piece).rstrip()) > width:
                lines.append(_INDENT)
            lines[-1] += piece
    return Text("\n".join(line.rstrip() for line in lines), overflow="fold")
