"""Charts with one line for each candidate."""

from collections.abc import Sequence

import altair as alt

from engine.report.site.charts.marks import MUTED, Layer, layer, own, points, shorten, stack, text_width, tip
from engine.report.site.charts.scales import Quantity, Scale
from engine.report.site.view import View

MOST_ROWS = 80
TOTAL_WIDTH = 760
_LONGEST_NAME = 290


class Rows:
    """The lines, best first, with each candidate's name on the left and its figure on the right."""

    def __init__(self, view: View, metric: str) -> None:
        self.view, self.metric = view, metric
        ranked = view.ranked(metric)
        self.names = [name for name in ranked if name in view.featured[:MOST_ROWS]]
        self.left_out = f" It leaves out {len(ranked) - len(self.names):,} more." if ranked != self.names else ""
        self.step = 28 if len(self.names) <= 16 else 19
        self.margin = (
            max((text_width(shorten(text, _LONGEST_NAME)) for text in view.labels(self.names)), default=0) + 12
        )

    def y(self, name: str) -> float:
        return (self.names.index(name) + 0.5) * self.step

    def scale(self, *, zero: bool = False) -> Scale:
        estimates = [self.view.estimate(name, self.metric) for name in self.names]
        return Scale.around(Quantity.of(self.view, self.metric), estimates, zero=zero)

    def intervals(self, scale: Scale, **style: object) -> Layer:
        rows = [
            self._mark(name) | {"low": ends[0], "high": ends[1]}
            for name in self.names
            if (ends := scale.ends(self.view.estimate(name, self.metric)))
        ]
        return layer(rows, "rule", {"x": scale.x("low"), "x2": alt.X2(field="high")}, y=own("y"), **style)

    def dots(self) -> alt.LayerChart:
        """Each value as a dot on its interval."""
        scale = self.scale()
        values = [self._mark(name) | {"value": self.view.estimate(name, self.metric).value} for name in self.names]
        whiskers = self.intervals(scale, stroke=own("colour"), strokeWidth=2.5, strokeCap="round", opacity=0.6)
        return self.frame([whiskers, points(values, {"x": scale.x("value")}, y=own("y"), size=70)])

    def frame(self, layers: Sequence[Layer]) -> alt.LayerChart:
        view = self.view
        rows = [
            {
                "y": self.y(name),
                "name": shorten(view.label(name), _LONGEST_NAME),
                "figure": view.figure(view.estimate(name, self.metric).value, view.unit(self.metric)),
                "weight": "bold" if name == view.decision.subject else "normal",
                "tip": self._tip(name),
            }
            for name in self.names
        ]
        text = {"y": own("y"), "fontWeight": own("weight")}
        names = layer(rows, "text", text=own("name"), x=-12, align="right", **text)
        values = layer(rows, "text", text=own("figure"), x={"expr": "width + 12"}, align="left", color=MUTED, **text)
        return stack([*layers, names, values], round(TOTAL_WIDTH - self.margin), len(self.names) * self.step)

    def _mark(self, name: str) -> dict[str, object]:
        return {"y": self.y(name), "colour": self.view.colour(name), "tip": self._tip(name)}

    def _tip(self, name: str) -> str:
        return describe(self.view, name, self.metric)


def describe(view: View, name: str, metric: str) -> str:
    figure = view.with_interval(view.estimate(name, metric), view.unit(metric))
    return tip(view.label(name), f"{view.title(metric)}: {figure}", view.role(name).capitalize())


def interval_note(view: View, metric: str) -> str:
    """What the lines in a chart of `metric` are, if it has any."""
    if all(view.estimate(name, metric).low is None for name in view.candidates):
        return "The data gives no intervals."
    return f"Thin lines are {view.figure(view.decision.confidence, 'rate')} intervals."
