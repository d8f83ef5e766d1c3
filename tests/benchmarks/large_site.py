"""Times `engine decide` with the site, and a build of many stored decisions.

    python tests/benchmarks/large_site.py [DECISIONS]

It works in a temporary folder, on the support-assistant example. The stored decisions are copies of that example's
record under new ids, all in one policy's history, which is the hardest case for `decide`.
"""

import itertools
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "policies"
POLICY = Path("policies/support-assistant.yaml")
RECORDS = Path("site/decisions/support-assistant")
REPEATS = 5
_edits = itertools.count()


def timed(*arguments):
    """Seconds on the clock, and of processor time."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "engine", *map(str, arguments)], capture_output=True, text=True)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report(what, *arguments, before=lambda: None, repeats=REPEATS):
    runs = []
    for _ in range(repeats):
        before()
        runs.append(timed(*arguments))
    clock, processor = (statistics.median(each) for each in zip(*runs, strict=True))
    print(f"| {what} | {clock:.2f} s | {processor:.2f} s |", flush=True)


def edit_policy():
    POLICY.write_text((EXAMPLES / POLICY.name).read_text() + f"\nconfidence: 0.95{next(_edits):03}1\n")


def remove_site():
    shutil.rmtree("site", ignore_errors=True)
    Path("mkdocs.yml").unlink(missing_ok=True)


def fill(count):
    entries = sorted((RECORDS / "history").iterdir())
    entry = json.loads(entries[0].read_text())
    for number in range(count - len(entries)):
        copy = f"{number:012x}"
        shutil.copytree(RECORDS / entry["id"], RECORDS / copy)
        name = f"20200101T000000.{number:06}Z-{copy}-0.json"
        (RECORDS / "history" / name).write_text(json.dumps(entry | {"id": copy}))


def main(count):
    shutil.copytree(EXAMPLES, "policies")
    print(f"Medians of {REPEATS} runs (the build runs once), on {os.cpu_count()} cores.\n")
    print("| Command | Clock | Processor |\n|---|---|---|")
    report("`decide --no-site`", "decide", POLICY, "--no-site")
    report("`decide`, creating the site", "decide", POLICY, before=remove_site)
    report("`decide`, already stored", "decide", POLICY)
    report("`decide`, a new decision", "decide", POLICY, before=edit_policy)
    fill(count)
    report(f"`site build`, {count:,} decisions", "site", "build", repeats=1)
    report(f"`decide`, already stored among {count:,}", "decide", POLICY)
    report(f"`decide`, a new decision after {count:,}", "decide", POLICY, before=edit_policy)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(int(sys.argv[1]) if sys.argv[1:] else 1000)
