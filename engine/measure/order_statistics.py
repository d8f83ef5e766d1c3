"""Exact order statistics without a sort: a histogram finds the bucket of each rank, and only those are opened."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from engine.measure.reduction import Later, Scope
from engine.measure.selection import Selection
from engine.stats.interval import Array, Index

_BUCKETS_PER_E_FOLD = 128
_MIDDLE = 100_000  # above any logarithm of a float, in buckets: it keeps tiny values on their own side of zero


class OrderStatistics:
    def __init__(self, scope: Scope, selection: Selection) -> None:
        self._scope = scope
        self._database = scope.reduction.database
        value = selection.values[0].name
        size = f"floor(ln(abs({value})) * {_BUCKETS_PER_E_FOLD}) + {_MIDDLE}"
        bucket = f"cast(case when {value} > 0 then {size} when {value} < 0 then -({size}) else 0 end as integer)"
        self._rows = (
            f"(select {scope.breakdown.group} as grp, {bucket} as bucket, {value} as amount "
            f"from {scope.population.rows([scope.breakdown])} where {selection.known(scope)})"
        )
        found = self._database.arrays(
            f"select grp, bucket, count(*) as runs, min(amount) as lowest, max(amount) as highest from {self._rows} "
            "group by grp, bucket order by grp, bucket"
        )
        # A last, empty bucket takes the ranks that do not exist.
        self._buckets = {name: np.append(column, np.nan) for name, column in found.items()}
        self._ends = np.cumsum(found["runs"])
        self.rows: Array = np.bincount(found["grp"].astype(np.int64), found["runs"], scope.size).astype(float)
        self._before_group = np.cumsum(self.rows) - self.rows
        self._wanted: list[Later] = []

    def near(self, ranks: Array) -> Array:
        """A value at or just above each rank's."""
        return np.asarray(self._buckets["highest"][self._bucket_of(ranks)])

    def extremes(self) -> tuple[Array, Array]:
        return self._buckets["lowest"][self._bucket_of(np.ones_like(self.rows))], self.near(self.rows)

    def at(self, ranks: Later) -> Callable[[], Array]:
        """The value at a rank in each group, or NaN where there is none. All are fetched at the first call."""
        index = len(self._wanted)
        self._wanted.append(ranks)
        return lambda: self._values[index]

    def _bucket_of(self, ranks: Array) -> Index:
        exists = (ranks >= 1) & (ranks <= self.rows)
        return np.where(exists, np.searchsorted(self._ends, self._before_group + ranks), len(self._ends))

    @cached_property
    def _values(self) -> Array:
        ranks = np.array([wanted() for wanted in self._wanted])
        buckets = self._bucket_of(ranks)
        values = self._buckets["lowest"][buckets]
        is_mixed = values < self._buckets["highest"][buckets]
        if is_mixed.any():
            opened = buckets[is_mixed]
            within = (self._before_group + ranks)[is_mixed] - self._ends[opened] + self._buckets["runs"][opened]
            values[is_mixed] = self._open(opened, within)
        return np.asarray(values)

    def _open(self, buckets: Index, ranks: Array) -> Array:
        """The value at a rank within each of some buckets."""
        wanted = {name: self._buckets[name][buckets].astype(np.int64) for name in ("grp", "bucket")}
        self._database.put("ranks", {**wanted, "place": ranks, "entry": np.arange(len(ranks))})
        counted = (
            f"select grp, bucket, amount, count(*) as runs from {self._rows} runs "
            "join (select distinct grp, bucket from ranks) opened using (grp, bucket) group by grp, bucket, amount"
        )
        running = f"select *, sum(runs) over (partition by grp, bucket order by amount) as reached from ({counted})"
        return self._database.arrays(
            f"select entry, min(amount) as amount from ({running}) running join ranks using (grp, bucket) "
            "where reached >= place group by entry order by entry"
        )["amount"]
