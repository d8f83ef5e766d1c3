"""`engine init`."""

import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.cli import streams
from engine.text import printable

if TYPE_CHECKING:
    from engine.workflows.init.project import Setup
    from engine.workflows.init.starter import Wishes
    from engine.workflows.init.success import UnknownSuccess


def init(
    results: Annotated[
        list[Path] | None,
        typer.Argument(metavar="RESULTS", help="Result files, or folders of them. With none, an example is written."),
    ] = None,
    success: Annotated[
        str | None, typer.Option(metavar="EXPRESSION", help="What makes a run a success, such as 'score >= 0.8'.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The policy's name. Default: the file's.")
    ] = None,
    wide: Annotated[bool, typer.Option("--wide", help="The table has a column for each candidate.")] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Put this in the policy: data.encoding=gbk. Repeatable."),
    ] = None,
) -> None:
    """Write a starter policy, the site and a CI workflow.

    Proposes roles, success and cost from the columns, and shows what it chose. It never overwrites a file.
    """
    from engine.workflows.init.starter import Wishes
    from engine.workflows.init.success import UnknownSuccess

    wishes = Wishes(results or (), name, success, wide, settings or ())
    try:
        setup = _set_up(wishes)
    except UnknownSuccess as doubt:
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        setup = _set_up(replace(wishes, success=_ask(doubt)))
    streams.say("\n".join(map(printable, _report(setup))))


def _set_up(wishes: "Wishes") -> "Setup":
    from engine.workflows.init.project import set_up

    with streams.progress() as progress:
        return set_up(wishes, progress)


def _ask(doubt: "UnknownSuccess") -> str:
    options = {str(number): option for number, option in enumerate(doubt.options, 1)}
    streams.warn("\n".join([doubt.question, *(printable(f"  {key}  {option}") for key, option in options.items())]))
    question = "Type a number, or an expression" if options else "Type an expression, such as score >= 0.8"
    answer = str(typer.prompt(question, err=True)).strip()
    return options.get(answer, answer)


def _report(setup: "Setup") -> list[str]:
    lines = []
    if setup.chosen:
        width = max(map(len, setup.chosen))
        lines += [
            f"Chosen for {setup.policy}:",
            *(f"  {key:<{width}}  {value}" for key, value in setup.chosen.items()),
            "",
        ]
    lines += [f"Wrote {path}" for path in setup.written]
    lines += [f"Kept  {path}" for path in setup.kept]
    if setup.cautions:
        lines += ["", "Check:"]
        for caution in setup.cautions:
            lines += textwrap.wrap(caution, 80, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
    own = " Then set the thresholds marked YOURS." if setup.policy in setup.written else ""
    return [*lines, "", f"Next: run `engine decide`.{own}"]
