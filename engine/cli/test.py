"""`engine test`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.cli import exits, streams


def test(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Test files, the policies beside them, or folders. Default: policies/."),
    ] = None,
) -> None:
    """Run the policies' own tests, in *.test.yaml.

    Exits 0 if all pass, 1 if one fails, and 2 if one cannot run or there are none.
    """
    from engine.report.policy_tests import render
    from engine.workflows.policy_tests.running import run_tests

    with streams.progress() as progress:
        run = run_tests(paths or [], progress)
    for error in run.errors:
        streams.warn(error)
    streams.say(render(run))
    raise typer.Exit(exits.COULD_NOT_DECIDE if run.errors else exits.FAILED if run.count("FAIL") else exits.FINE)
