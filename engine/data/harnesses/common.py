"""What the harnesses' readers share: grades, the choice of a scorer, and the shape of a row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from engine.data.columns import folded
from engine.data.formats import json_lines
from engine.data.source import Source, Staged
from engine.text import label, listing

# Metadata of these names stays under its prefix, so that it never takes a role unasked.
RESERVED = frozenset({
    "candidate", "task", "trial", "time", "cost", "latency", "tokens", "steps", "tool_calls", "retries", "passed",
    "score",
})  # fmt: skip


@dataclass
class Log:
    """One file's runs, with where each stands in it."""

    source: Source
    rows: list[dict[str, Any]] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    planned: int = 0  # the number of runs that it says it has
    unfinished: str | None = None
    lower_is_better: set[str] = field(default_factory=set)  # scorers for which 1 is no success
    owner: str = ""
    withheld: dict[str, str] = field(default_factory=dict)

    def add(self, place: str, row: dict[str, Any], *details: Mapping[str, Any]) -> None:
        """The keys of `details` become columns too, where their names are free."""
        taken = {*RESERVED, *row}
        for key, value in (item for detail in details for item in detail.items()):
            if folded(key) not in taken and not key.startswith("_"):
                taken.add(folded(key))
                row[key] = value
        self.rows.append(row)
        self.places.append(place)

    def staged(self, optional: Iterable[str] = ()) -> Staged:
        """A column in `optional` is left out if the log never measured it."""
        unmeasured = {name for name in optional if all(row.get(name) is None for row in self.rows)}
        rows = ({key: value for key, value in row.items() if key not in unmeasured} for row in self.rows)
        places = self.places
        staged = json_lines.stage(self.source, rows, lambda nth: places[nth - 1])
        unfinished = self.unfinished and f"{self.source.name} {self.unfinished}"
        if not unfinished and len(places) < self.planned:
            unfinished = f"{self.source.name} holds {len(places):,} of its {self.planned:,} runs. Use the whole log."
        return replace(staged, unfinished=unfinished, owner=self.owner, withheld=self.withheld)


@contextmanager
def expecting(source: Source, what: str) -> Iterator[None]:
    """Refuses a file that lacks a field, or holds one of another type, than the harness writes."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise source.error(f"this is not {what}. Narrow data.files, or check data.format.") from None


def chosen(options: Iterable[str], stated: str | None) -> str | None:
    """The option that the policy states or, failing that, the only one."""
    names = sorted(set(options))
    only = names[0] if len(names) == 1 else None
    return next((name for name in names if stated and folded(name) == folded(stated)), only)


def choice_needed(source: Source, key: str, options: Iterable[str]) -> str:
    names = listing(map(label, sorted(set(options))), most=10, last="or")
    return f"{source.name}: name the {key} to read with data.{key}: {names}."


def check_stated(logs: Sequence[Log], key: str, stated: str | None, options: set[str]) -> None:
    if stated and options and folded(stated) not in map(folded, options):
        names = listing(map(label, sorted(options)), most=10)
        raise logs[0].source.error(f"data.{key} is {label(stated)}, but the logs have only {names}.")


def grade(logs: Sequence[Log], stated: str | None) -> None:
    """Gives each row its `score` and `passed`, from the one scorer that all the logs of its benchmark are read by."""
    options: dict[str, set[str]] = {}
    for row in (row for log in logs for row in log.rows):
        options.setdefault(row["benchmark"], set()).update(flattened(row["scores"]))
    check_stated(logs, "scorer", stated, set().union(*options.values()))
    scorers = {benchmark: chosen(names, stated) for benchmark, names in options.items()}
    for log in logs:
        for row in log.rows:
            scorer, names = scorers[row["benchmark"]], options[row["benchmark"]]
            if scorer is None and names and "score" not in log.withheld:
                log.withheld |= dict.fromkeys(("score", "passed"), choice_needed(log.source, "scorer", names))
            score = row["score"] = flattened(row["scores"]).get(scorer or "")
            if score is None or score != score:
                row["passed"] = None
            elif isinstance(score, int | float) and 0 <= score <= 1 and scorer not in log.lower_is_better:
                row["passed"] = score == 1
            else:
                log.withheld["passed"] = (
                    f"{log.source.name}: {label(scorer or '')} does not grade from 0 (worst) to 1, so it gives no "
                    "`passed`. Say what a success is, as in `full: score >= 8`."
                )


def flattened(scores: Mapping[str, Any]) -> dict[str, Any]:
    """A scorer that gives several values offers each as `scorer.key`."""
    return {
        f"{name}.{key}" if key else name: item
        for name, value in scores.items()
        for key, item in (value.items() if isinstance(value, dict) else [("", value)])
    }
