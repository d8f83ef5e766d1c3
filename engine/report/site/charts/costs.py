"""Cost per success, and what it is made of."""

from collections import Counter
from collections.abc import Iterator

import altair as alt

from engine.report.site.charts.marks import INK, PAPER, Figure, Key, Layer, layer, legend, own, tip
from engine.report.site.charts.rows import Rows, interval_note
from engine.report.site.charts.scales import Quantity, Scale
from engine.report.site.view import View

# Dark and light in turn, and none of them a candidate's colour.
_COLOURS = ("#52688f", "#b4c4de", "#7d5ba6", "#d5c2ee", "#8c6d31", "#e3cd9a", "#6b7280")
_REST = "all others"


def per_success(view: View) -> Iterator[Figure]:
    rows = Rows(view, "cps")
    if not rows.names:
        return
    parts = _components(view, rows.names)
    scale = rows.scale(zero=True)
    caption = f"All spend, failed runs included, over full successes. {interval_note(view, 'cps')}{rows.left_out}"
    if parts and not scale.log:
        whiskers = [rows.intervals(scale, stroke=ink, strokeWidth=width) for ink, width in ((PAPER, 3.5), (INK, 1.5))]
        chart = rows.frame([*_bars(view, rows, parts, scale), *whiskers])
        title = "Cost per success, by component" if len(parts) > 1 else "Cost per success"
        yield Figure("cost-by-component", "matrix", title, caption, chart, shrinks=True)
        return
    # Bars cannot be stacked on a logarithmic axis, so size and make-up get a chart each.
    yield Figure("cost-per-success", "matrix", "Cost per success", caption, rows.dots(), shrinks=True)
    if len(parts) > 1:
        shares = Scale(Quantity("Share of cost per success", "rate", None), 0.0, 1.0)
        chart = rows.frame(_bars(view, rows, parts, shares))
        caption = "Each bar is one candidate's whole cost per success, which stands on its right."
        yield Figure("cost-by-component", "matrix", "What the cost is made of", caption, chart, shrinks=True)


def _components(view: View, names: list[str]) -> dict[str, list[str]]:
    """The components under each entry of the legend. Past the colours, the smallest share one."""
    sizes: Counter[str] = Counter()
    for name in names:
        sizes.update(view.candidates[name].cps_by_component)
    if len(sizes) <= len(_COLOURS):
        return {component: [component] for component in sizes}
    ordered = [component for component, _ in sizes.most_common()]
    kept = len(_COLOURS) - 1
    return {component: [component] for component in ordered[:kept]} | {_REST: ordered[kept:]}


def _bars(view: View, rows: Rows, parts: dict[str, list[str]], scale: Scale) -> list[Layer]:
    colours = dict(zip(parts, _COLOURS, strict=False))
    bars = []
    for name in rows.names:
        costs = view.candidates[name].cps_by_component
        whole, start = sum(costs.values()), 0.0
        for part, components in parts.items():
            if (amount := sum(costs.get(component, 0) for component in components)) <= 0 or whole <= 0:
                continue
            end = start + (amount / whole if scale.quantity.unit == "rate" else amount)
            text = f"{part}: {view.figure(amount, 'money')} a success, {view.figure(amount / whole, 'rate')} of it"
            top, bottom = rows.y(name) - rows.step * 0.34, rows.y(name) + rows.step * 0.34
            place = {"start": start, "end": min(end, scale.high), "top": top, "bottom": bottom}
            bars.append(
                place
                | {"colour": colours[part] if len(parts) > 1 else view.colour(name), "tip": tip(view.label(name), text)}
            )
            start = end
    encoding = {"x": scale.x("start"), "x2": alt.X2(field="end")}
    style = {"y": own("top"), "y2": own("bottom"), "fill": own("colour"), "stroke": PAPER, "strokeWidth": 0.5}
    keys = [Key(part, colour, "square") for part, colour in colours.items() if len(parts) > 1]
    return [layer(bars, "rect", encoding, **style), *legend(keys, 380, left=-rows.margin)]
