"""Reads the results into the table of runs, refuses bad rows, and takes stock of the rest."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from engine.data.table import Cell, Database
from engine.errors import DataError
from engine.measure.inputs import Inputs, RunInput
from engine.measure.layers import Layers
from engine.measure.names import MOST_CANDIDATES, refuse_crowd
from engine.measure.values import Flaw, Unavailable
from engine.text import label, listing, printable


class NeedsCare(Exception):
    """The quick reading met a cell that only the careful one can judge."""


@dataclass(frozen=True)
class Stock:
    """One candidate's runs, counted. `spend` is None if any cost is blank."""

    runs: int
    judged: int
    successes: int
    partial: int
    spend: float | None
    failure_spend: float | None
    is_unpriced: bool
    task_fingerprint: tuple[int, int]
    newest: datetime | None


class Runs:
    """The relation `sql` has `candidate`, `task`, perhaps `trial` and `cluster`, and a column for each input."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.database: Database = inputs.table.database
        self._cost = self._optional("row_cost()")
        self.succeeded = self._optional("succeeded()")
        measures = self._measures()
        flaws = inputs.all_flaws()
        self._read(flaws)
        groups = self._survey(measures)
        flawed = [group["flaw"] for group in groups if group["flaw"] is not None]
        if flawed:
            self._refuse(*flaws[min(flawed)], can_retry=any(flaw.cell for flaw, _ in flaws))
        self.rows_by_input: Counter[int] = Counter()
        by_candidate = defaultdict(list)
        for group in groups:
            self.rows_by_input[group["input_index"]] += group["runs"]
            if group["kept"]:
                by_candidate[group["candidate"]].append(group)
        self.candidates = sorted(by_candidate)
        self._check_candidates()
        self.stock = [self._stock(by_candidate[name]) for name in self.candidates]
        kept = [group for group in groups if group["kept"]]
        self._with_blanks = {name for name in inputs.inputs if any(group[name] < group["runs"] for group in kept)}
        self.newest_read: datetime | None = max(_found(groups, "last"), default=None)
        self.period = min(_found(kept, "first"), default=None), max(_found(kept, "last"), default=None)
        self.has_hours = any(_found(kept, "timed"))
        self.has_unpriced = any(stock.is_unpriced for stock in self.stock)

    def may_be_blank(self, column: RunInput) -> bool:
        has_blanks = {column.name, self.inputs.generous.get(column.name)} & self._with_blanks
        return bool(has_blanks) or (column.uses_cost and self.has_unpriced)

    @cached_property
    def blank_columns(self) -> dict[str, set[str]]:
        """For each candidate, the columns of the results in which it has a blank. This reads them again."""
        layers = self.inputs.layers
        used = {column for stored in self.inputs.inputs.values() for column in stored.columns}
        cells = [(cell, alias) for cell, alias in layers.cells.items() if cell.column in used]
        flags = "".join(f", {alias} is null and {alias}_bad is null as b{alias}" for _, alias in cells)
        rows = layers.query(f"{self.inputs.identity['candidate']} as candidate, {self.inputs.kept} as kept{flags}")
        any_blank = "".join(f", bool_or(b{alias})" for _, alias in cells)
        return {
            candidate: {cell.column for (cell, _), is_blank in zip(cells, found, strict=True) if is_blank}
            for candidate, *found in self.database.rows(
                f"select candidate{any_blank} from ({rows}) where kept group by 1"
            )
        }

    def place_of(self, condition: str, skip: int = 0) -> str:
        """Where the first run that meets a condition on the layers' values is, or a later one."""
        return self._first(self.inputs.layers, f"({self.inputs.kept}) and {condition}", "null", skip)[0]

    def _optional(self, text: str) -> RunInput | None:
        try:
            return None if self.inputs.policy.data.summary else self.inputs.value(text, None)
        except Unavailable:
            return None

    def _measures(self) -> dict[str, str]:
        measures = {"runs": "count(*)", "fingerprint": "sum(hash(task) % 2147483647)"}
        if self.succeeded:
            for name, text in (
                ("judged", "role('judged')"),
                ("successes", "succeeded()"),
                ("partial", "partly_succeeded()"),
            ):
                measures[name] = f"count_if({self.inputs.value(text, 'condition').name})"
        if self.succeeded and self._cost:
            cost = self._cost.name
            measures["spend"] = f"fsum({cost})"
            measures["failure_spend"] = f"fsum(case when {self.succeeded.name} then 0 else {cost} end)"
        if self.inputs.has("time"):
            time = self.inputs.value("role('time')", "time").name
            measures |= {
                "first": f"min({time})",
                "last": f"max({time})",
                "timed": f"max(hour({time})) > min(hour({time}))",
            }
        return measures | {name: f"count({name})" for name in self.inputs.inputs}

    def _read(self, flaws: list[tuple[Flaw, str]]) -> None:
        inputs = self.inputs
        first_flaw = "".join(f" when {found} then {index}" for index, (_, found) in enumerate(flaws))
        columns = [f"{sql} as {name}" for name, sql in inputs.identity.items()]
        columns += [f"{sql} as {name}" for sql, name in inputs.stored.items()]
        columns += [f"{inputs.kept} as kept", f"cast(case{first_flaw} end as smallint) as flaw", "input_index"]
        self.database.keep("all_rows", inputs.layers.query(", ".join(columns)))
        self.sql = "(select * from all_rows where kept)"

    def _survey(self, measures: dict[str, str]) -> list[dict[str, Any]]:
        keys = ["input_index", "candidate", "kept", "flaw"]
        most = (MOST_CANDIDATES + len(self.inputs.table.inputs)) * 20
        groups = self.database.rows(
            f"select input_index, case when kept then candidate end, kept, flaw, {', '.join(measures.values())} "
            f"from all_rows group by 1, 2, 3, 4 limit {most}"
        )
        refuse_crowd(len(groups) if len(groups) == most else len({group[1] for group in groups} - {None}))
        return [dict(zip([*keys, *measures], group, strict=True)) for group in groups]

    def _stock(self, groups: list[dict[str, Any]]) -> Stock:
        def total(name: str) -> Any:
            return sum(_found(groups, name))

        priced = total(self._cost.name) if self._cost else 0
        is_unpriced = priced > 0 and total("spend") == 0
        has_spend = priced == total("runs") and not is_unpriced
        return Stock(
            **{name: int(total(name)) for name in ("runs", "judged", "successes", "partial")},
            **{name: total(name) if has_spend else None for name in ("spend", "failure_spend")},
            is_unpriced=is_unpriced,
            task_fingerprint=(total("runs"), total("fingerprint")),
            newest=max(_found(groups, "last"), default=None),
        )

    def _check_candidates(self) -> None:
        files = listing((file.name for file in self.inputs.table.inputs), 2)
        if not self.candidates:
            if self.inputs.policy.data.where is None:
                raise DataError(f"{files}: there are no rows of results")
            place = self.inputs.policy_file.place(("data", "where"))
            raise DataError(f"{place}: `data.where` leaves none of the rows of {files}; check its spelling")
        spellings: dict[str, str] = {}
        for name in self.candidates:
            if (other := spellings.setdefault(name.lower(), name)) != name:
                raise DataError(
                    f"{files}: the candidates `{printable(other)}` and `{printable(name)}` differ only by letter case. "
                    "If they are one, put `lower()` around `data.columns.candidate`; otherwise rename one."
                )

    def _refuse(self, flaw: Flaw, found: str, *, can_retry: bool) -> None:
        layers = self.inputs.layers
        if can_retry and not layers.careful:
            raise NeedsCare
        place, shown = self._first(layers, found, flaw.shown)
        text = f"{shown:.15g}" if isinstance(shown, float) else str(shown)
        before, marker, after = flaw.message.partition("`{}`")
        if isinstance(flaw.cell, Cell):
            after = after.replace("{}", self.inputs.table.advice(flaw.cell, text).rstrip(".") + ".", 1)
        raise DataError(f"{place}: {before}{f'`{label(text)}`' if marker else ''}{after}")

    def _first(self, layers: Layers, condition: str, shown: str, skip: int = 0) -> tuple[str, Any]:
        rows = layers.query(f"input_index, row_index, {shown} as shown, {condition} as is_found", numbered=True)
        *_, (input_index, row_index, value) = self.database.rows(
            f"select input_index, row_index, shown from ({rows}) where is_found order by 1, 2 limit {skip + 1}"
        )
        return self.inputs.table.place(input_index, row_index), value


def _found(groups: list[dict[str, Any]], name: str) -> list[Any]:
    return [group[name] for group in groups if group.get(name) is not None]
