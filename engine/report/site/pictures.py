"""Turns charts into the files that a page shows: a Vega-Lite spec and an SVG each, and one script with all specs."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import vl_convert
from altair.utils.schemapi import debug_mode

from engine.report.site.charts.marks import CONFIG, Drawing, Figure


@dataclass(frozen=True)
class Picture:
    name: str
    section: str
    title: str
    caption: str
    spec: dict[str, Any]
    svg: str
    phone_spec: dict[str, Any] | None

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
    script = "".join(f"engineChart(...{_json([each.name, each.spec, each.phone_spec])});\n" for each in pictures)
    return {
        **{f"{folder}{picture.name}.vl.json": _json(picture.spec) + "\n" for picture in pictures},
        **{f"{folder}{picture.name}.svg": picture.svg + "\n" for picture in pictures},
        "charts.js": script or "// No charts.\n",
    }


def _picture(figure: Figure) -> Picture:
    spec = _spec(figure.chart) | {"usermeta": {"shrinks": figure.shrinks}}
    svg = _renumbered(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    phone_spec = None if figure.for_phone is None else _spec(figure.for_phone)
    return Picture(figure.name, figure.section, figure.title, figure.caption, spec, svg, phone_spec)


def _spec(chart: Drawing) -> dict[str, Any]:
    return chart.to_dict(validate=False) | {"config": CONFIG}


def _renumbered(svg: str) -> str:
    """Vega numbers clip paths across a whole process, which would make a chart's bytes depend on earlier ones."""
    numbers: dict[str, int] = {}
    pattern = r'(<clipPath id="|clip-path="url\(#)(clip\d+)'
    return re.sub(pattern, lambda found: f"{found[1]}clip{numbers.setdefault(found[2], len(numbers))}", svg)


def _json(content: object) -> str:
    return json.dumps(content, separators=(",", ":"), allow_nan=False)
