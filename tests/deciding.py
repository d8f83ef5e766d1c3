"""Short ways to decide a small policy on a small table in a test."""

import json
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import engine
from tests.policy.writing import text

PAIR = "{incumbent: A, candidate: B}"


def decide(results, options=None, **sections):
    """`results` is a frame or the text of a CSV file. A section is YAML or Python values, and None drops one."""
    written = {
        key: value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in sections.items()
    }
    with tempfile.TemporaryDirectory() as name:
        policy, data = Path(name, "p.yaml"), results
        policy.write_text(text(**written), encoding="utf-8")
        if isinstance(results, str):
            data = Path(name, "r.csv")
            data.write_text(results, encoding="utf-8")
        return engine.decide(policy, data, **(options or {}))


def refusal(results, options=None, **sections):
    with pytest.raises(engine.EngineError) as caught:
        decide(results, options, **sections)
    return str(caught.value)


def gate(results, rule, **sections):
    """The check that one gate gives candidate B."""
    return decide(results, gates=f"{{g: {{{rule}}}}}", **sections).candidates["B"].checks["g"]


def runs(candidate="B", tasks=100, wins=None, trials=1, first=0, **columns):
    """Tasks numbered from `first`, of which the first `wins` pass. A function as a column gets the task's number."""
    numbers = [first + task for task in range(tasks) for _ in range(trials)]
    passed = [wins is None or number - first < wins for number in numbers]
    more = {
        name: [value(number) for number in numbers] if callable(value) else value for name, value in columns.items()
    }
    return pd.DataFrame({"candidate": candidate, "task": numbers, "passed": passed, **more})


def table(*frames):
    return pd.concat(frames, ignore_index=True)


def statuses(decision, candidate="B"):
    return {name: check.status for name, check in decision.candidates[candidate].checks.items()}


def values(decision, candidate="B"):
    return {name: found.value for name, found in decision.candidates[candidate].metrics.items()}
