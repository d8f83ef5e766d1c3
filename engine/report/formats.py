"""The output formats. Each is a module here with `render(results) -> str`, imported only when it is asked for."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.report.results import Result

FORMATS = {"text": "terminal", "json": "json_objects", "markdown": "markdown", "junit": "junit", "github": "github"}


def render(name: str, results: "Sequence[Result]") -> str:
    """`results` in the format of that name."""
    text: str = import_module(f"engine.report.{FORMATS[name]}").render(results)
    return text
