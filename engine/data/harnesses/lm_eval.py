"""lm-evaluation-harness: the `samples_*.jsonl` files, and the results file beside them that names the model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from engine.data.formats import json_lines
from engine.data.harnesses.common import Log, check_stated, choice_needed, chosen, expecting, grade
from engine.data.source import Source, Staged
from engine.errors import DataError
from engine.text import label

_SAMPLES = re.compile(r"samples_(?P<benchmark>.+)_(?P<stamp>\d{4}-\d\d-\d\dT[\d.-]+)")

Json = dict[str, Any]


def read(sources: Sequence[Source]) -> list[Staged | None]:
    spec = sources[0].spec
    reports: dict[Path, Json] = {}  # one serves all the benchmarks of a run
    found = [None if source.file.suffix == ".json" else _log(source, reports) for source in sources]
    logs = [log for log in found if log]
    _keep_one_filter(logs, spec.filter)
    grade(logs, spec.scorer)
    return [log.staged(optional=["time"]) if log else None for log in found]


def _log(source: Source, reports: dict[Path, Json]) -> Log:
    named = _SAMPLES.fullmatch(source.file.stem)
    if not named:
        raise source.error("lm-eval names its samples samples_TASK_TIME.jsonl. Keep that name, or narrow data.files.")
    benchmark, beside = named["benchmark"], _results_file(source, named["stamp"])
    with expecting(beside, f"lm-eval's results for {label(benchmark)}"):
        if beside.file.real not in reports:
            reports[beside.file.real] = json_lines.parse(beside, beside.text())
        report = reports[beside.file.real]
        # The harness makes up a random name for a model whose arguments give none.
        config = report.get("config") or {}
        model = str(config["model"] if config.get("model_args", "?") in ("", {}) else report["model_name"])
        figures = [key.split(",", 1) for key in report.get("results", {}).get(benchmark, {}) if "," in key]
        planned = int(report.get("n-samples", {}).get(benchmark, {}).get("effective", 0))
        directions = dict(report.get("higher_is_better", {}).get(benchmark) or {})

    log = Log(source, planned=planned, owner=f"{model}/{benchmark}")
    log.lower_is_better = {name for name, higher in directions.items() if higher is False}
    shared = {"candidate": model, "model": model, "benchmark": benchmark, "trial": 1, "time": report.get("date")}
    filters = list(dict.fromkeys(name for _, name in figures)) or ["none"]
    seen: Counter[Any] = Counter()
    with expecting(source, "lm-eval's samples"):
        for number, sample in json_lines.objects(source):
            document = sample["doc_id"]
            # Older versions name neither filter nor metrics, and write the documents once for each filter in turn.
            metrics = sample.get("metrics") or [name for name, _ in figures if name in sample]
            row: Json = shared | {
                "task": f"{benchmark}/{document}",
                "filter": str(sample.get("filter") or filters[seen[document] % len(filters)]),
                "scores": {name: sample[name] for name in metrics},
                "doc": sample.get("doc"),
                **{key: sample.get(key) for key in ("doc_id", "doc_hash", "prompt_hash")},
            }
            seen[document] += 1
            log.add(f"line {number}", row, row["scores"])
    if not log.rows:
        raise source.no_rows()
    return log


def _results_file(source: Source, stamp: str) -> Source:
    """`results_TIME.json`, or another stem if `--output_path` named a file."""
    endings = (f"_{stamp}.json", f"_{stamp}.json.gz")
    names = (path.name for path in sorted(source.file.path.parent.iterdir()) if path.name.endswith(endings))
    beside = source.beside(f"results_{stamp}.json") or next(filter(None, map(source.beside, names)), None)
    if beside is None:
        raise source.error(f"results_{stamp}.json, which names the model, is not beside it. Copy it there.")
    return beside


def _keep_one_filter(logs: Sequence[Log], stated: str | None) -> None:
    """A filter is another way to mark the same reply, so its rows are not further trials."""
    options = defaultdict(set)
    for row in (row for log in logs for row in log.rows):
        options[row["benchmark"]].add(row["filter"])
    check_stated(logs, "filter", stated, set().union(*options.values()))
    for log in logs:
        names = options[log.rows[0]["benchmark"]]
        wanted = chosen(names, stated)
        if wanted is None:
            raise DataError(choice_needed(log.source, "filter", names))
        kept = [at for at, row in enumerate(log.rows) if row["filter"] == wanted]
        if not kept:
            raise log.source.error(f"it has no rows under the filter {label(wanted)}.")
        log.rows, log.places = [log.rows[at] for at in kept], [log.places[at] for at in kept]
