"""Times `engine decide --no-site` beside its rivals, as whole processes on freshly drawn data.

run.py [--repeats N] [--seed N] [NAME ...]
"""

import argparse
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
SLOW = 60  # seconds: a command that takes longer is run only once
FRONTIER = """
import sys, time, numpy as np
from engine.stats.dominance import dominators
scores = np.random.default_rng(int(sys.argv[1])).random((10_000, 4))
start = time.perf_counter()
dominators(scores, 100)
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Work:
    title: str
    suffix: str
    shape: tuple[int, int, int]  # tasks, candidates, trials
    rival: str | None
    target: str


WORK = {
    "small": Work("20,000 rows, JSON Lines", "jsonl", (500, 10, 4), "claimeval", "3x"),
    "million": Work("1 million rows, JSON Lines", "jsonl", (25_000, 10, 4), "claimeval", "50x"),
    "parquet": Work("10 million rows, Parquet", "parquet", (250_000, 10, 4), "by_hand.py", "2x, half the memory"),
    "csv": Work("10 million rows, CSV", "csv", (250_000, 10, 4), "scan.py", "0.4x"),
    "logs": Work("10 million rows of logs, Parquet", "parquet", (5_000_000, 2, 1), "by_hand.py", "2x"),
    "huge": Work("100 million rows, Parquet", "parquet", (2_500_000, 10, 4), None, "12 times the 10 million, 4 GB"),
}


def time_once(command, allowed=(0,)):
    start = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            errors.seek(0)
            sys.exit(f"{command} exited {process.returncode}:\n{errors.read().decode()}")
    return Timing(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(commands, repeats):
    """The median of each (command, exit codes). They take turns, so that a busy spell hits all alike."""
    runs = [[] for _ in commands]
    for _ in range(repeats):
        for timings, command in zip(runs, commands, strict=True):
            if not timings or timings[0].seconds < SLOW:
                timings.append(time_once(*command))
    return [
        Timing(statistics.median(run.seconds for run in timings), max(run.megabytes for run in timings))
        for timings in runs
    ]


def rival_command(rival, path):
    if rival == "claimeval":
        return [BIN / "claimeval", "claims", path, HERE / "claims.json"], (0,)
    return [sys.executable, HERE / rival, path], (0,)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def compared(title, ours, rival, theirs, target):
    speed, memory = theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes
    row(title, ours, f"{rival}: {theirs}", f"{speed:.2f}x", f"{memory:.2f}", target)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*WORK, "start", "frontier"]
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    if unknown := set(options.only) - set(names):
        parser.error(f"unknown work: {', '.join(sorted(unknown))}")
    wanted, found = options.only or names, {}
    print(f"Seed {options.seed}, {os.cpu_count()} cores, the median of {options.repeats} runs.\n")
    row("Work", "engine", "Rival", "Speed", "Memory", "Target")
    row(*["---"] * 6)
    for name in (name for name in WORK if name in wanted):
        work = WORK[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"results.{work.suffix}"
            # In a process of its own, since a child's peak memory starts from its parent's.
            subprocess.run(
                [sys.executable, HERE / "generate.py", path, *map(str, (*work.shape, options.seed))], check=True
            )
            decide = [BIN / "engine", "decide", HERE / "policy.yaml", "--no-site", "--data", path], (0, 1, 3)
            rivals = [rival_command(work.rival, path)] if work.rival else []
            found[name], *theirs = side_by_side([decide, *rivals], options.repeats)
        if theirs:
            compared(work.title, found[name], work.rival, theirs[0], work.target)
        else:
            growth = f"{found[name].seconds / found['parquet'].seconds:.1f} times" if "parquet" in found else ""
            row(work.title, found[name], "", growth, "", work.target)
    if "start" in wanted:
        commands = {"validate": ["validate", HERE / "policy.yaml"], "--help": ["--help"]}
        ours = [([BIN / "engine", *words], (0,)) for words in commands.values()]
        *timings, pandas = side_by_side([*ours, ([sys.executable, "-c", "import pandas"], (0,))], options.repeats * 3)
        for title, timing in zip(commands, timings, strict=True):
            compared(f"`{title}`", timing, "`import pandas`", pandas, "1x")
    if "frontier" in wanted:
        seconds = float(subprocess.check_output([sys.executable, "-c", FRONTIER, str(options.seed)]))
        row("A frontier of 10,000 candidates on 4 objectives", f"{seconds:.2f} s", "", "", "", "1 s")


if __name__ == "__main__":
    main()
