"""Stores the example policies' decisions anew, and writes the format 1 fixture if there is none.

    python -m tests.log.regenerate

Run it after any change to an example, a figure or a page. It never touches an existing fixture, which stands for
the records that users already have.
"""

import os
import shutil
from pathlib import Path

from engine.report.site.scaffold import CONFIG_NAMES
from tests.cli.running import ROOT, engine, table, write

FIXTURE = Path(__file__).parent / "format_1"
_POLICY = """\
title: May B replace A?
notes: Synthetic results.
data: {files: [results.csv]}
decide: {incumbent: A, candidate: B}
success: {full: passed}
cost: {currency: USD}
objectives: {success_rate: max, cps: min}
replacement: {max_success_drop: 10%}
gates:
  each-kind: {metric: success_rate, for_each: kind, at_least: 50%, why: No kind may be left behind.}
slices: [kind]
report: {failure_reason: kind, example_columns: [task]}
"""


def decide_in(folder, *policies):
    os.chdir(folder)
    ran = engine("decide", *policies)
    if ran.code == 2:
        raise SystemExit(ran.err)


def write_fixture():
    rows = (
        (
            name,
            task,
            trial,
            (task * trial + 1) % every > 0,
            cost,
            1 + task % 7,
            "xy"[task % 2],
            f"2026-03-{task % 9 + 1:02}",
        )
        for name, every, cost in (("A", 5, 0.4), ("B", 11, 0.3))
        for task in range(40)
        for trial in (1, 2)
    )
    write(FIXTURE / "results.csv", table("candidate,task,trial,passed,cost,latency,kind,time", rows))
    write(FIXTURE / CONFIG_NAMES[0], "site_name: Format 1\ndocs_dir: site\nsite_dir: _site\n")
    decide_in(FIXTURE, write(FIXTURE / "swap.yaml", _POLICY))
    decisions = FIXTURE / "site/decisions"
    shutil.rmtree(decisions / "assets")
    for derived in ("index.md", "swap/index.md", "swap/latest.js"):
        (decisions / derived).unlink()


if __name__ == "__main__":
    if not FIXTURE.exists():
        write_fixture()
    shutil.rmtree(ROOT / "site/decisions", ignore_errors=True)
    decide_in(ROOT)
    print("Stored. Commit site/ and tests/log/format_1/.")
