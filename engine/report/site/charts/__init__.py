"""The charts of a decision's page. To add one, write a function that yields its figures and name it here."""

from collections.abc import Callable, Iterator

from engine.report.site.charts import break_even, checks, costs, frontier, heat_map, radar, reliability, success, trends
from engine.report.site.charts.marks import Figure
from engine.report.site.view import View

CHARTS: tuple[Callable[[View], Iterator[Figure]], ...] = (
    checks.against_thresholds,
    success.rates,
    costs.per_success,
    frontier.overall,
    frontier.pairs,
    break_even.by_component,
    break_even.by_volume,
    radar.profile,
    reliability.repeated_trials,
    reliability.tails,
    heat_map.by_slice,
    frontier.by_slice,
    trends.by_day,
    trends.by_hour,
)


def figures_of(view: View) -> Iterator[Figure]:
    for chart in CHARTS:
        yield from chart(view)
