"""What `engine test` found, and its text."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.text import listing, printable

WIDTH = 80


@dataclass(frozen=True)
class Mismatch:
    place: str
    what: str
    expected: str
    found: str
    reason: str | None


@dataclass(frozen=True)
class CaseResult:
    name: str
    mismatches: Sequence[Mismatch] = ()
    error: str | None = None

    @property
    def status(self) -> str:
        return "ERROR" if self.error else "FAIL" if self.mismatches else "ok"


@dataclass(frozen=True)
class SuiteResult:
    path: Path
    cases: Sequence[CaseResult] = ()
    never_failed: Sequence[str] = ()  # gates
    error: str | None = None


@dataclass(frozen=True)
class Run:
    suites: Sequence[SuiteResult]
    untested: Sequence[Path] = ()  # policies with no test file

    @property
    def errors(self) -> list[str]:
        of_cases = [case.error for suite in self.suites for case in suite.cases]
        return [error for error in (*(suite.error for suite in self.suites), *of_cases) if error]

    def count(self, status: str) -> int:
        return sum(case.status == status for suite in self.suites for case in suite.cases)


def render(run: Run) -> str:
    lines = [line for suite in run.suites for line in (*_suite(suite), "")]
    if run.untested:
        lines += _folded(f"No tests, so no gate is known to fail: {listing(map(str, run.untested), most=20)}.", 0)
    errors = f", {len(run.errors)} could not run" if run.errors else ""
    lines.append(f"{run.count('ok')} passed, {run.count('FAIL')} failed{errors}")
    return "".join(printable(line) + "\n" for line in lines)


def _suite(suite: SuiteResult) -> Iterator[str]:
    yield str(suite.path)
    if suite.error:
        yield "  ERROR  the file or its policy is not valid"
    for case in suite.cases:
        yield f"  {case.status:<5}  {case.name}"
        for mismatch in case.mismatches:
            yield f"         {mismatch.place}: {mismatch.what}"
            yield f"           expected {mismatch.expected}, found {mismatch.found}"
            yield from _folded(mismatch.reason or "", 11)
    if suite.never_failed:
        yield from _folded(f"No test makes these fail: {', '.join(suite.never_failed)}", 2)


def _folded(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)
