"""Success rates with error bars."""

from collections.abc import Iterator

from engine.report.site.charts.marks import Figure
from engine.report.site.charts.rows import Rows, interval_note
from engine.report.site.view import View


def rates(view: View) -> Iterator[Figure]:
    rows = Rows(view, "success_rate")
    if rows.names:
        caption = f"The share of runs that fully succeed. {interval_note(view, 'success_rate')}{rows.left_out}"
        yield Figure("success-rate", "matrix", "Success rate", caption, rows.dots(), shrinks=True)
