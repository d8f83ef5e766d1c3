import json
import shutil
import zipfile
from collections import Counter
from pathlib import Path

import pytest

from engine.data.harnesses import recognise
from engine.errors import DataError
from tests.data.reading import lines, opened, read, write

LOGS = Path(__file__).parent / "harness_logs"
KINDS = {"candidate": "text", "task": "text", "trial": "text", "passed": "condition"}


def runs(harness, data, more=None, **options):
    values = read(LOGS, None, KINDS | (more or {}), data=data, format=harness, **options)
    return [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]


def unfinished(harness, data, **options):
    with opened(LOGS, data=data, format=harness, **options) as table:
        return " ".join(table.unfinished)


def loaded(name):
    return json.loads((LOGS / name).read_text())


def saved(folder, document, name="log.json"):
    write(folder, {name: json.dumps(document)})
    return folder / name


def test_each_harness_is_recognised_and_nothing_else(tmp_path):
    for harness in ("promptfoo", "inspect", "lm-eval"):
        assert {recognise(path) for path in (LOGS / harness).iterdir()} == {harness}
    assert recognise(saved(tmp_path, {"version": 3, "results": [{"task_id": 1}]})) is None
    assert recognise(tmp_path / "absent.json") is None


@pytest.mark.parametrize(
    ("harness", "name"), [("promptfoo", "inspect/finished.json"), ("inspect", "promptfoo/v3.json")]
)
def test_another_harnesss_log_is_refused(harness, name):
    with pytest.raises(DataError, match=r"json: this is not.*data\.format"):
        runs(harness, LOGS / name)
    with pytest.raises(DataError, match=f"data.format: {name.split('/')[0]}"):
        runs(None, LOGS / name)


@pytest.mark.parametrize("name", ["v2.json", "v3.json", "v3.jsonl"])
def test_promptfoo(name):
    more = {"cost": "number", "latency": "number", "region": "text", "vars.city": "text", "scores.wordy": "number"}
    rows = runs("promptfoo", LOGS / "promptfoo" / name, more)
    assert len({row["candidate"] for row in rows}) == len({row["task"] for row in rows}) == 4
    assert len({(row["candidate"], row["task"], row["trial"]) for row in rows}) == len(rows) == 32
    assert {row["trial"] for row in rows} == {"1", "2"}
    terse = [row for row in rows if row["candidate"].removesuffix(".txt") == "priced / terse"]
    assert Counter(
        (row["vars.city"], row["region"], row["passed"], row["cost"], row["scores.wordy"]) for row in terse
    ) == {
        ("Paris", "europe", True, 0.002, None): 2,
        ("Paris", "europe", False, 0.002, None): 2,
        ("Lima", "america", False, None, 0): 2,  # half the score, from the cache
        ("Atlantis", "none", None, None, None): 2,  # an error
    }
    assert all((row["latency"] is None) == (row["vars.city"] == "Lima") for row in terse)
    assert all(0.015 < row["latency"] < 1 for row in terse if row["vars.city"] == "Paris")


def test_promptfoo_tasks_match_across_versions():
    old, new = (
        {row["task"] for row in runs("promptfoo", LOGS / "promptfoo" / name)} for name in ("v2.json", "v3.json")
    )
    assert old == new


def test_promptfoo_names_a_prompt_only_if_there_are_several(tmp_path):
    paths = []
    for at, prompt in enumerate(["Be brief: {{city}}", "Be kind: {{city}}"]):
        results = [result for result in loaded("promptfoo/v3.json")["results"]["results"] if result["promptIdx"] == 0]
        write(tmp_path, {f"{at}.jsonl": lines(result | {"prompt": {"label": prompt}} for result in results)})
        paths.append(tmp_path / f"{at}.jsonl")
    assert {row["candidate"] for row in runs("promptfoo", paths[0])} == {"echo"}
    names = {row["candidate"] for row in runs("promptfoo", paths)}
    assert len(names) == 2
    assert all(name.startswith("echo / prompt ") for name in names)


def test_promptfoo_providers_of_one_name_are_not_mixed(tmp_path):
    log = loaded("promptfoo/v3.json")
    for result in log["results"]["results"]:
        result["provider"] = {"id": "same"}
    with pytest.raises(DataError, match="its own `label`"):
        runs("promptfoo", saved(tmp_path, log))


def test_promptfoo_a_broken_grader_judges_nothing_and_lost_results_are_noticed(tmp_path):
    log = loaded("promptfoo/v3.json")
    failed = next(result for result in log["results"]["results"] if result["failureReason"] == 1)
    for part in failed["gradingResult"]["componentResults"]:
        part["metadata"] = {"graderError": True}
    log["results"]["results"] = [failed]
    assert [row["passed"] for row in runs("promptfoo", saved(tmp_path, log))] == [None]
    assert "1 of its 32 runs" in unfinished("promptfoo", saved(tmp_path, log))


def deflated(folder, header=True):
    log = loaded("inspect/finished.json")
    samples = log.pop("samples")
    with zipfile.ZipFile(folder / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if header:
            archive.writestr("header.json", json.dumps(log))
    return folder / "log.eval"


@pytest.mark.parametrize("name", ["finished.eval", "finished.json", "deflate"])
def test_inspect(tmp_path, name):
    path = deflated(tmp_path) if name == "deflate" else LOGS / "inspect" / name
    rows = runs("inspect", path, {"score": "number", "cost": "number", "tokens": "number", "metadata.kind": "text"})
    assert {(row["task"], row["trial"]): (row["passed"], row["score"]) for row in rows} == {
        ("capitals/right", "1"): (True, 1), ("capitals/right", "2"): (True, 1),
        ("capitals/flaky", "1"): (True, 1), ("capitals/flaky", "2"): (False, 0),
        ("capitals/partly", "1"): (False, 0.5), ("capitals/partly", "2"): (False, 0.5),
        ("capitals/crash", "1"): (True, 1), ("capitals/crash", "2"): (None, None),
    }  # fmt: skip
    assert Counter((row["candidate"], row["cost"], row["tokens"]) for row in rows)["mockllm/model", 0.002, 30] == 7
    assert all(row["task"].endswith(row["metadata.kind"]) for row in rows)
    assert unfinished("inspect", path) == ""


def test_inspect_logs_that_did_not_finish_say_so(tmp_path):
    log = loaded("inspect/finished.json")
    assert "status is error" in unfinished("inspect", LOGS / "inspect/stopped.eval")
    assert "status is started" in unfinished("inspect", deflated(tmp_path, header=False))
    assert "status is cancelled" in unfinished("inspect", saved(tmp_path, log | {"status": "cancelled"}))
    assert "invalidated" in unfinished("inspect", saved(tmp_path, log | {"invalidated": True}))
    assert "3 of its 8 runs" in unfinished("inspect", saved(tmp_path, log | {"samples": log["samples"][:3]}))


@pytest.mark.parametrize("damage", [lambda raw: raw[:-100], lambda raw: raw[:2000] + bytes(50) + raw[2050:]])
def test_inspect_a_damaged_archive_is_refused(tmp_path, damage):
    write(tmp_path, {"log.eval": damage((LOGS / "inspect/finished.eval").read_bytes())})
    with pytest.raises(DataError, match=r"log\.eval: the log is cut off, damaged"):
        runs("inspect", tmp_path / "log.eval")


def test_inspect_with_several_scorers_the_policy_names_one():
    path = LOGS / "inspect/two-scorers.eval"
    with pytest.raises(DataError, match=r"data\.scorer: graded or includes"):
        runs("inspect", path)
    with pytest.raises(DataError, match="only graded and includes"):
        runs("inspect", path, scorer="match")
    assert [
        sum(bool(row["passed"]) for row in runs("inspect", path, scorer=name)) for name in ("graded", "includes")
    ] == [4, 7]


def test_inspect_a_grade_of_one_out_of_ten_is_no_success(tmp_path):
    log = loaded("inspect/finished.json")
    for at, sample in enumerate(log["samples"]):
        sample["scores"] = {"rubric": {"value": {"style": at + 1, "right": "C"}}}
    with pytest.raises(DataError, match="score >= 8"):
        runs("inspect", saved(tmp_path, log), scorer="rubric.style")
    assert sum(bool(row["passed"]) for row in runs("inspect", saved(tmp_path, log), scorer="rubric.right")) == 7


def test_inspect_neither_a_grader_nor_the_cache_is_the_candidates_cost(tmp_path):
    log = loaded("inspect/finished.json")
    graded, cached = log["samples"] = [sample for sample in log["samples"] if sample["id"] == "right"]
    usage = {"total_tokens": 500, "total_cost": 0.5}
    graded["model_usage"]["judge"] = usage
    graded["events"].append({"event": "model", "model": "judge", "output": {"usage": usage}})
    next(event for event in cached["events"] if event["event"] == "model")["cache"] = "read"
    rows = runs("inspect", saved(tmp_path, log), {"cost": "number", "tokens": "number"})
    assert [(row["cost"], row["tokens"]) for row in rows] == [(pytest.approx(0.002), 30), (None, None)]


@pytest.mark.parametrize("name", ["as-is", "upper"])
def test_lm_eval_gives_its_own_figures_with_one_row_a_document(name):
    rows = runs("lm-eval", LOGS / "lm-eval/*", {"doc.topic": "text"}, filter=name)
    reported = json.loads(next(LOGS.glob("lm-eval/results_*")).read_text())["results"]
    assert len({row["task"] for row in rows}) == len(rows) == 8
    assert {row["candidate"] for row in rows} == {"mock-small"}
    assert {row["doc.topic"] for row in rows} == {"short", "loud"}
    for benchmark, figure in (("echoes", f"exact_match,{name}"), ("twins", "exact_match,none")):
        assert (
            sum(row["passed"] for row in rows if row["task"].startswith(benchmark)) / 4 == reported[benchmark][figure]
        )


def test_lm_eval_with_several_filters_the_policy_names_one():
    with pytest.raises(DataError, match=r"data\.filter: as-is or upper"):
        runs("lm-eval", LOGS / "lm-eval/*")


@pytest.fixture
def lm_eval(tmp_path):
    shutil.copytree(LOGS / "lm-eval", tmp_path / "a")
    return {kind: next(tmp_path.glob(f"a/*{kind}_*")) for kind in ("results", "echoes", "twins")}


def test_lm_eval_needs_its_results_file_and_records_it(lm_eval):
    with opened(LOGS, data=lm_eval["twins"], format="lm-eval") as table:
        assert [source.name for source in table.inputs] == [lm_eval["results"].name, lm_eval["twins"].name]
    lm_eval["results"].unlink()
    with pytest.raises(DataError, match="names the model, is not beside it"):
        runs("lm-eval", lm_eval["twins"])


def test_lm_eval_two_models_may_answer_alike_but_one_is_not_counted_twice(lm_eval, tmp_path):
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    with pytest.raises(DataError, match="copy of"):
        runs("lm-eval", tmp_path / "*/samples_twins*")
    lm_eval["results"].write_text(lm_eval["results"].read_text().replace("mock-small", "mock-large"))
    assert {row["candidate"] for row in runs("lm-eval", tmp_path / "*/samples_twins*")} == {"mock-small", "mock-large"}


def test_lm_eval_older_samples_name_no_filter(lm_eval):
    expected = runs("lm-eval", lm_eval["echoes"], filter="upper")
    samples = [json.loads(line) for line in lm_eval["echoes"].read_text().splitlines()]
    lm_eval["echoes"].write_text(lines({k: v for k, v in s.items() if k not in ("filter", "metrics")} for s in samples))
    assert runs("lm-eval", lm_eval["echoes"], filter="upper") == expected


def test_lm_eval_missing_documents_and_metrics_that_fall(lm_eval):
    lm_eval["twins"].write_text(lm_eval["twins"].read_text().splitlines()[0])
    assert "1 of its 4 runs" in unfinished("lm-eval", lm_eval["twins"])
    lm_eval["results"].write_text(lm_eval["results"].read_text().replace('"exact_match": true', '"exact_match": false'))
    with pytest.raises(DataError, match="gives no `passed`"):
        runs("lm-eval", lm_eval["twins"])
