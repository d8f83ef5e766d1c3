"""Names tasks: those that changed against the incumbent, and those whose trials disagree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from engine.measure.inputs import RunInput
from engine.measure.population import WHOLE
from engine.measure.reducers.counts import CHANGES, task_standing
from engine.measure.reduction import Scope
from engine.measure.selection import Selection
from engine.measure.study import Study
from engine.stats.interval import Array

MOST_NAMED = 10


@dataclass(frozen=True)
class ListedTask:
    task: str
    successes: int
    trials: int
    slices: dict[str, str | None]
    gates: list[str]


@dataclass
class Listed:
    count: int = 0
    first: list[ListedTask] = field(default_factory=list)


class TaskLists:
    """`gates` holds each blocking gate's filter. The tasks that one covers come first."""

    def __init__(self, study: Study, gates: Mapping[str, RunInput]) -> None:
        assert study.runs.succeeded
        self._study = study
        self._gates = gates
        self._selection = Selection(None, (study.runs.succeeded,))
        self._slices = {name: study.breakdown(name) for name in study.policy.slices}

    def changed(self, kind: str, sides: Sequence[int]) -> Callable[[], list[Listed]]:
        scope = self._study.compared.whole
        mine, theirs = (task_standing(scope, self._selection, standing) for standing in CHANGES[kind])
        count = scope.paired_total([scope.term(mine)], [scope.term(theirs)], per="task")
        share = f"{self._selection.sum(scope, self._selection.values[0])} / {self._selection.count(scope)}"

        def source() -> str:
            other = f"(select grp, task from {scope.tasks} where {theirs}) other"
            match = f"own.task = other.task and {scope.population.partner_join(WHOLE)}"
            return f"(select own.* from (select * from {scope.tasks} where {mine}) own join {other} on {match})"

        first = self._first(scope, source, share if kind == "regressed" else f"-{share}", sides)
        return lambda: _with_counts(first() if count().any() else {}, count())

    def flaky(self, sides: Sequence[int]) -> Callable[[], list[Listed]]:
        scope = self._study.own.whole
        runs, successes = self._selection.count(scope), self._selection.sum(scope, self._selection.values[0])
        is_flaky = f"{successes} between 1 and {runs} - 1"
        count = scope.total(scope.term(is_flaky), per="task")
        order = f"abs({successes} / {runs} - 0.5), -{runs}"
        first = self._first(scope, lambda: f"(select * from {scope.tasks} where {is_flaky})", order, sides)
        return lambda: _with_counts(first() if count().any() else {}, count())

    def _first(
        self, scope: Scope, source: Callable[[], str], order: str, sides: Sequence[int]
    ) -> Callable[[], dict[int, list[ListedTask]]]:
        counts = [self._selection.sum(scope, self._selection.values[0]), self._selection.count(scope)]
        covered = [scope.of_task(f"coalesce(bool_or({where.name}), false)") for where in self._gates.values()]
        for breakdown in self._slices.values():
            scope.reduction.scope(breakdown).of_task("cast(count(*) as integer)")
        groups = [f"min{breakdown.number}" for breakdown in self._slices.values()]
        priority = f"not ({' or '.join(covered)}), " if covered else ""

        def fetch() -> dict[int, list[ListedTask]]:
            ranked = (
                f"select grp, task, {', '.join(dict.fromkeys(counts + covered + groups))}, "
                f"row_number() over (partition by grp order by {priority}{order}, task) as place "
                f"from {source()} where grp in ({', '.join(map(str, sides))})"
            )
            found: dict[int, list[ListedTask]] = {}
            for side, task, successes, trials, *rest in scope.reduction.database.rows(
                f"select grp, task, {', '.join(counts + covered + groups)} from ({ranked}) "
                f"where place <= {MOST_NAMED} order by grp, place"
            ):
                gates = [name for name, is_covered in zip(self._gates, rest, strict=False) if is_covered]
                values = [
                    one.values[group % len(one.values)]
                    for one, group in zip(self._slices.values(), rest[len(covered) :], strict=True)
                ]
                slices = {
                    name: None if value is None else str(value)
                    for name, value in zip(self._slices, values, strict=True)
                }
                found.setdefault(side, []).append(ListedTask(task, successes, trials, slices, gates))
            return found

        return fetch


def _with_counts(first: Mapping[int, list[ListedTask]], counts: Array) -> list[Listed]:
    return [Listed(int(count), first.get(side, [])) for side, count in enumerate(counts)]
