"""A diff for a terminal: what flips, the figures that move, then the edits."""

import io
import shutil
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from engine.report import diff_digest as digest
from engine.report.diffs import PolicyDiff
from engine.report.terminal import COLOURS, WIDTH
from engine.text import printable

_STYLES = {**COLOURS, "pass": "green", "looser": "bold red", "changed": "yellow", "tighter": "green"}


def render(diffs: Sequence[PolicyDiff], colour: bool = False) -> str:
    output = io.StringIO()
    width = min(WIDTH, max(40, shutil.get_terminal_size((WIDTH, 0)).columns))
    console = Console(
        file=output,
        width=width,
        force_terminal=colour,
        force_jupyter=False,
        color_system="standard" if colour else None,
    )
    for number, diff in enumerate(digest.gravest_first(diffs)):
        if number:
            console.print("", _text("─" * width, "dim"), "", sep="\n")
        for part in _diff(diff):
            console.print(part)
    return "".join(line.rstrip() + "\n" for line in output.getvalue().splitlines()) or digest.NOTHING


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style, overflow="fold")


def _indented(part: RenderableType, spaces: int = 2) -> Padding:
    return Padding(part, (0, 0, 0, spaces))


def _diff(diff: PolicyDiff) -> Iterator[RenderableType]:
    style = f"bold {COLOURS[diff.verdict.new]}"
    yield Text.assemble(_text(digest.headline(diff).upper(), style), "  ", _text(diff.policy, "bold"))
    yield from map(_text, digest.summary(diff))
    for heading, message in digest.troubles(diff):
        yield _text(heading)
        yield from (_indented(_text(line, "dim")) for line in message.split("\n"))
    for moves in (digest.flips(diff), digest.figures(diff)):
        if moves.rows:
            yield from ("", _text(moves.heading, "bold"), _indented(_table(moves)))
        if moves.more:
            yield _indented(_text(moves.rest, "dim"))
    if diff.changes:
        yield from ("", _text("Edits", "bold"))
    for path, change in diff.changes.items():
        yield _indented(Text.assemble((f"{change.effect:7}", _STYLES[change.effect]), "  ", _text(path, "bold")))
        yield _indented(_text(change.sentence), 11)
    if diff.needs_review:
        yield from ("", _text(digest.review(diff)))


def _table(moves: digest.Moves) -> Table:
    table = Table.grid(padding=(0, 2, 0, 0))
    for move in moves.rows:
        old, new = (_text(word, _STYLES.get(word, "")) for word in (move.old, move.new))
        table.add_row(_text(move.candidate), _text(move.what), Text.assemble(old, " → ", new, overflow="fold"))
    return table
