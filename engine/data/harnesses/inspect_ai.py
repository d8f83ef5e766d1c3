"""Inspect AI's logs, as `.eval` or `.json`."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from engine.data.formats import json_lines
from engine.data.harnesses import inspect_archive
from engine.data.harnesses.common import Log, expecting, grade
from engine.data.source import Source, Staged
from engine.text import label

# Correct, partial, incorrect and no answer, then the words that Inspect's own metrics take.
GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
# What `inspect eval-set` and `inspect view bundle` keep among the logs.
MANIFESTS = ("logs.json", "listing.json", "eval-set.json")

Json = dict[str, Any]


def read(sources: Sequence[Source]) -> list[Staged | None]:
    logs = [_log(source) for source in sources]
    grade([log for log in logs if log], sources[0].spec.scorer)
    return [log.staged(optional=["time", "cost", "latency", "tokens", "retries"]) if log else None for log in logs]


def _log(source: Source) -> Log | None:
    with expecting(source, "an Inspect log"):
        if source.file.suffix == ".eval":
            with inspect_archive.opened(source) as (header, samples):
                return _from_samples(source, header, samples)
        document = json_lines.parse(source, source.text())
        if source.file.path.name in MANIFESTS and "eval" not in document:
            return None
        return _from_samples(source, document, document.get("samples") or [])


def _from_samples(source: Source, header: Json, samples: Iterable[Json]) -> Log:
    log, run = Log(source), header["eval"]
    shared = {"candidate": run["model"], "model": run["model"], "benchmark": run["task"]}
    for sample in samples:
        row: Json = shared | _row(sample) | {"task": f"{run['task']}/{sample['id']}", "task_args": run.get("task_args")}
        row["time"] = sample.get("started_at") or run.get("created")
        log.add(f"sample {label(str(sample['id']))}, epoch {int(sample['epoch'])}", row, row["metadata"])
    if not log.rows:
        raise source.error("the log has no samples. Let the evaluation finish, and run it without --no-log-samples.")
    log.planned = int((header.get("results") or {}).get("total_samples", 0))
    status = header.get("status", "started")
    if status != "success":
        log.unfinished = f"did not finish (its status is {label(status)}). Finish it with `inspect eval-retry`."
    elif header.get("invalidated"):
        log.unfinished = "has samples that were invalidated. Run them again with `inspect eval-retry`."
    return log


def _row(sample: Json) -> Json:
    error = sample.get("error")
    scores = {} if error else sample.get("scores") or {}
    made = [message["role"] for message in sample.get("messages") or [] if message.get("source") != "input"]
    calls = _model_calls(sample.get("events") or [])
    # A reply from the cache records no usage and takes no time.
    cached = any(call.get("cache") == "read" for call, grading in calls if not grading)
    used = list((sample.get("model_usage") or {}).values())
    graders = [call["output"].get("usage") or {} for call, grading in calls if grading and call.get("cache") != "read"]
    retries = sample.get("error_retries")
    return {
        "sample": sample["id"],
        "trial": sample["epoch"],
        "scores": {name: _number(score.get("value")) for name, score in scores.items()},
        "cost": None if cached else _spent(used, graders, "total_cost"),
        "tokens": None if cached else _spent(used, graders, "total_tokens"),
        "latency": None if cached else sample.get("working_time", sample.get("total_time")),
        "total_time": sample.get("total_time"),
        "steps": made.count("assistant"),
        "tool_calls": made.count("tool"),
        "retries": None if retries is None else len(retries),
        "cached": cached,
        "error": (error.get("message") or "error") if error else None,
        "stopped_by": (sample.get("limit") or {}).get("type"),
        "metadata": sample.get("metadata") or {},
    }


def _model_calls(events: Iterable[Json]) -> list[tuple[Json, bool]]:
    """Each call to a model, and whether a scorer made it."""
    calls = []
    grading = False
    for event in events:
        if event.get("event") == "model":
            calls.append((event, grading))
        # An agent may ask for a score on its way, which begins a `scorer` span but not the closing `scorers` one.
        grading = grading or (event.get("event"), event.get("type")) in (("span_begin", "scorers"), ("step", "scorer"))
    return calls


def _spent(used: Sequence[Json], graders: Sequence[Json], key: str) -> float | None:
    """What the candidate used. A sample's usage includes its graders', which would blur a difference in cost."""
    unknown = sum(usage.get("total_tokens", 0) for usage in used if usage.get(key) is None)
    if not used or unknown > sum(usage.get("total_tokens", 0) for usage in graders if usage.get(key) is None):
        return None
    if all(usage.get(key) is None for usage in used):
        return None
    return max(0.0, math.fsum([*(u.get(key) or 0 for u in used), *(-(u.get(key) or 0) for u in graders)]))


def _number(value: Any) -> Any:
    """A grade as a number if it is one. NaN is Inspect's mark for a sample that could not be scored."""
    if isinstance(value, dict):
        return {key: _number(item) for key, item in value.items()}
    if isinstance(value, str):
        value = GRADES.get(value, WORDS.get(value.lower(), value))
    with suppress(TypeError, ValueError):
        value = float(value)
        return None if math.isnan(value) else value
    return value
