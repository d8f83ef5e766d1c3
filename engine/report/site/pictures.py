"""Turns charts into the files that a page shows: a Vega-Lite spec and an SVG each, and one script with all specs."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import vl_convert
from altair.utils.schemapi import debug_mode

from engine.report.site.charts.marks import CONFIG, Figure


@dataclass(frozen=True)
class Picture:
    name: str
    section: str
    title: str
    caption: str
    spec: dict[str, Any]
    svg: str

    @property
    def size(self) -> tuple[int, int]:
        """In pixels, so that the page keeps the picture's room while it loads."""
        width, height = (re.findall(rf' {side}="(\d+)', self.svg[:500])[0] for side in ("width", "height"))
        return int(width), int(height)


def develop(figures: Iterable[Figure]) -> list[Picture]:
    """Draws each figure. Altair's validation would take longer than all the rest, so the tests do that instead."""
    with debug_mode(False):
        return [_picture(figure) for figure in figures]


def files(pictures: list[Picture], folder: str = "") -> dict[str, str]:
    """The files by name. Browsers refuse to fetch JSON from file://, but they do run `charts.js`."""
    specs = {picture.name: _json(picture.spec) for picture in pictures}
    script = "".join(f"engineChart({_json(name)}, {spec});\n" for name, spec in specs.items())
    return {
        **{f"{folder}{name}.vl.json": spec + "\n" for name, spec in specs.items()},
        **{f"{folder}{picture.name}.svg": picture.svg + "\n" for picture in pictures},
        "charts.js": script or "// No charts.\n",
    }


def _picture(figure: Figure) -> Picture:
    spec = figure.chart.to_dict(validate=False) | {"config": CONFIG, "usermeta": {"shrinks": figure.shrinks}}
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return Picture(figure.name, figure.section, figure.title, figure.caption, spec, _tidy(svg))


def _tidy(svg: str) -> str:
    # Vega numbers clip paths and gradients across a whole process, which would make the bytes depend on earlier charts.
    numbers: dict[str, int] = {}
    return re.sub(r'(id="|url\(#)(clip\d+)', lambda m: f"{m[1]}clip{numbers.setdefault(m[2], len(numbers))}", svg)


def _json(content: object) -> str:
    return json.dumps(content, separators=(",", ":"), allow_nan=False)
