"""A small project that keeps records, and ways to look at it."""

import json
from pathlib import Path

from tests.cli.running import engine, table, write

DECISIONS = Path("site/decisions")
POLICY = """\
data: {files: [r.csv]}
success: {full: passed}
gates:
  good-enough: {metric: success_rate, at_least: 80%}
"""


def results(wins=95, path="r.csv"):
    rows = (("A", task, task < wins, 0.5) for task in range(100))
    return write(path, table("candidate,task,passed,cost", rows))


def decide(*options, text=POLICY, name="p"):
    """Writes the policy, decides it with the site, and gives the decision's id."""
    ran = engine("decide", write(f"{name}.yaml", text), "--format", "json", *options)
    assert ran.code != 2, ran.err
    return json.loads(ran.out)["id"]


def snapshot(folder="site"):
    """Each file's content and time of writing."""
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*") if path.is_file()}


def text_of(path):
    return (DECISIONS / path).read_text(encoding="utf-8")
