"""Seeded resamples of several figures, in which every candidate gets the same tasks."""

from collections.abc import Sequence

import numpy as np

from engine.measure.figure import Figure
from engine.measure.reduction import Scope
from engine.stats.interval import Array

RESAMPLES = 1000
MOST_UNITS = 2000
SEED = 0


def resample(figures: Sequence[Figure], *, is_paired: bool) -> Array:
    """`[resample, candidate, figure]`. Unpaired figures are drawn apart, each from its standard error."""
    generator = np.random.default_rng(SEED)
    recipes = {figure: figure.reduced.recipe for figure in figures if figure.reduced and figure.reduced.recipe}
    terms = sorted({term for recipe in recipes.values() for term in recipe.terms})
    sums = _resampled_sums(next(iter(recipes)).scope, terms, generator) if is_paired and terms else {}
    columns = []
    for figure in figures:
        value, error = figure.interval.value[:, 0], np.nan_to_num(figure.interval.error[:, 0])
        noise = generator.standard_normal((RESAMPLES, len(value)))
        drawn = recipes[figure].value(sums) if sums and figure in recipes else value + error * noise
        columns.append(np.where(np.isnan(drawn), value, drawn))
    return np.stack(columns, axis=-1)


def _resampled_sums(scope: Scope, terms: list[str], generator: np.random.Generator) -> dict[str, Array]:
    """The bootstrap of up to MOST_UNITS units, scaled to all of them, so that its cost does not grow with the rows."""
    totals, units = {term: scope.total(term) for term in terms}, scope.total()
    rows = scope.term_rows(terms, "unit")
    # The end of an id varies most, so this order spreads the pick over the tasks, alike on every database.
    picked = (
        f"select unit, row_number() over (order by reverse(unit)) - 1 as place from "
        f"(select unit from {rows} where grp = {int(np.argmax(units()))} order by reverse(unit) limit {MOST_UNITS})"
    )
    found = scope.reduction.database.arrays(
        f"select grp, place, {', '.join(terms)} from {rows} join ({picked}) using (unit)"
    )
    groups, places = found["grp"].astype(np.int64), found["place"].astype(np.int64)
    size = int(places.max(initial=0)) + 1
    draws = generator.integers(size, size=(RESAMPLES, size)) + np.arange(RESAMPLES)[:, None] * size
    excess = np.bincount(draws.ravel(), minlength=RESAMPLES * size).reshape(RESAMPLES, size) - 1.0
    scale = np.sqrt(units() / np.maximum(np.bincount(groups, minlength=scope.size), 1))
    values = np.zeros((size, len(terms), scope.size))
    values[places, :, groups] = np.column_stack([found[term] for term in terms])
    moves = (excess @ values.reshape(size, -1)).reshape(RESAMPLES, len(terms), scope.size) * scale
    return {term: totals[term]() + moves[:, index] for index, term in enumerate(terms)}
