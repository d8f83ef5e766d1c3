"""The output formats. Each is a module here with `render(results) -> str`, imported only when it is asked for."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.report.results import Result

FORMATS = {"text": "terminal", "json": "json_objects", "markdown": "markdown", "junit": "junit", "github": "github"}


def render(name: str, results: "Sequence[Result]", *, colour: bool = False) -> str:
    """`results` in the format of that name. Only text has a coloured form."""
    module = import_module(f"engine.report.{FORMATS[name]}")
    text: str = module.render(results, colour=True) if colour and name == "text" else module.render(results)
    return text
