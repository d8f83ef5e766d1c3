import json
from pathlib import Path
from random import Random

import pytest

import engine as api
from engine.policy.document import read_document
from engine.policy.loading import load_policy
from engine.workflows.init.draft import as_yaml
from tests.cli.running import ROOT, engine, names_in, shell, table, write

pytestmark = pytest.mark.usefixtures("empty_folder")
TASKS = range(100)


class Started:
    def __init__(self, *arguments):
        ran = engine("init", *arguments)
        assert ran.code == 0, ran.err
        [self.path] = Path("policies").glob("*.yaml")
        self.said = " ".join(ran.out.split())
        self.policy = load_policy(self.path).policy
        self.roles = self.policy.data.columns.stated()
        self.decision = api.decide(self.path)

    def value(self, candidate, metric):
        return self.decision.candidates[candidate].metrics[metric].value


def start(header, rows, *arguments):
    return Started(write("r.csv", table(header, rows)), *arguments)


def refusal(header, rows, *arguments):
    ran = engine("init", write("r.csv", table(header, rows)), *arguments)
    assert ran.code == 2 and names_in() == ["r.csv"]
    return ran.err


def test_it_finds_roles_units_and_the_cheapest_candidate_that_passes():
    header = "Model,question_id,epoch,is_correct,Cost ($),latencyMs,input_tokens,output_tokens,timestamp,note"
    models = (("dear", 99, 2), ("cheap", 95, 1), ("bad", 40, 0.1))
    rows = [
        (m, n, e, n < wins, cost, 1500, 7, 3, "2026-01-01", "x")
        for m, wins, cost in models
        for n in TASKS
        for e in (1, 2)
    ]
    started = start(header, rows)
    assert started.decision.recommended == "cheap" and started.decision.currency == "USD"
    figures = [started.value("cheap", metric) for metric in ("success_rate", "cost_mean", "latency_p50", "tokens_mean")]
    assert figures == pytest.approx([0.95, 1, 1.5, 10])
    assert (started.roles["trial"], started.roles["time"]) == ("epoch", "timestamp")
    assert "latencyMs / 1000" in started.said and "Columns not used: note." in started.said


@pytest.mark.parametrize(("wins", "code"), [(100, 0), (30, 1)])
def test_the_threshold_is_fixed_and_every_verdict_says_that_it_is_a_starter(wins, code):
    started = start("candidate,task,passed", (("A", n, n < wins) for n in TASKS))
    assert started.policy.gates["good-enough"].at_least == 0.8
    ran = engine("decide", "--no-site")
    assert ran.code == code and "starter" in ran.out


@pytest.mark.parametrize(
    ("column", "cells", "offered"),
    [
        ("score", (0.2, 1), "score >= 1"),
        ("status", (0, 1), "`status`"),
        ("outcome", ("done", "stuck"), "outcome = 'done'"),
        ("failed", (True, False), "not failed"),
        ("passed,correct", ("1,0", "0,1"), "`passed` or `correct`"),
    ],
)
def test_it_does_not_guess_success(column, cells, offered):
    said = refusal(f"model,task,{column}", (("A", n, cells[n % 2]) for n in TASKS))
    assert "--success" in said and offered in said


def test_success_can_be_stated_and_is_tried_first():
    rows = [("A", n, n / 100) for n in TASKS]
    assert "Did you mean `score`" in refusal("model,task,score", rows, "--success", "scor >= 0.1")
    assert start("model,task,score", rows, "--success", "score >= 0.1").value("A", "success_rate") == 0.9


@pytest.mark.parametrize("column", ["prompt_version", "approach"])
def test_variants_are_not_pooled_as_trials(column):
    started = start(f"model,{column},task,passed", (("A", v, n, v == "new") for v in ("old", "new") for n in TASKS))
    assert set(started.decision.candidates) == {"A / old", "A / new"}


def test_files_that_repeat_each_others_runs_are_judged_apart():
    for name in ("before", "after"):
        write(f"runs/{name}.csv", table("model,task,passed", (("A", n, name == "after") for n in TASKS)))
    started = Started("runs")
    assert started.decision.recommended == "A / after" and "judged apart" in started.said


def test_a_prompt_does_not_become_a_name():
    started = start("system,task,passed", (("You are a helpful assistant. " * 5, n, True) for n in TASKS))
    assert list(started.decision.candidates) == ["r"]


def test_an_id_for_each_row_does_not_hide_repeated_questions():
    started = start("id,question,passed", ((f"{n}-{k}", f"q{n}", True) for n in range(40) for k in range(5)))
    assert started.decision.candidates["r"].totals.tasks == 40


def test_tasks_that_share_a_question_are_clustered():
    started = start("item_id,question_id,passed", ((n, n // 2, True) for n in TASKS))
    assert started.roles["cluster"] == "question_id"


def test_rows_without_a_task_are_unpaired_and_that_is_said():
    started = start("model,passed", ((model, True) for model in "AB" for _ in TASKS))
    assert started.policy.data.pairing == "none" and "overstates" in started.said


def test_unequal_trials_get_a_weight_only_when_it_makes_no_difference():
    even = [("A", n, n < 95) for n in TASKS]
    assert start("model,task,passed", [*even, ("A", 0, True)]).decision.verdict == "go"
    Path("policies/r.yaml").unlink()
    skewed = start("model,task,passed", [*even, *[("A", 0, True)] * 300])
    assert skewed.decision.verdict == "inconclusive" and "data.weight" in skewed.said


def test_it_does_not_guess_whether_attempts_are_retries():
    rows = [("A", n, attempt, attempt == 2) for n in TASKS for attempt in (1, 2)]
    assert "--set data.columns.attempt=attempt" in refusal("model,task,attempt,passed", rows)
    assert (
        start("model,task,attempt,passed", rows, "--set", "data.columns.attempt=attempt").value("A", "success_rate")
        == 1
    )


@pytest.mark.parametrize(("role", "cell"), [("cost", "free"), ("cost", -1), ("time", 12.5), ("time", "01/02/2026")])
def test_a_column_that_cannot_be_read_as_its_role_is_unbound_and_that_is_said(role, cell):
    started = start(f"model,task,passed,{role}", (("A", n, True, cell) for n in TASKS))
    assert started.roles[role] is None and f"`{role}` is not used" in started.said


def test_blanks_are_pointed_out():
    started = start("model,task,passed,cost", (("A", n, "" if n < 3 else True, "" if n < 2 else 1) for n in TASKS))
    assert "`passed` is blank in 3 rows" in started.said and "`cost` is blank in 2 rows" in started.said


def test_nested_json():
    records = ({"id": n, "meta": {"model": "A"}, "grade": {"ok": n > 4}, "usage": {"total_tokens": 9}} for n in TASKS)
    started = Started(write("r.jsonl", "\n".join(map(json.dumps, records))))
    assert (started.value("A", "success_rate"), started.value("A", "tokens_mean")) == (0.95, 9)
    assert "not used" not in started.said


@pytest.mark.parametrize(("models", "arguments"), [("gpt-x,org/other", ()), ("ours,theirs", ("--wide",))])
def test_a_column_for_each_candidate(models, arguments):
    started = start(f"task_id,topic,{models}", ((n, "t", n < 95, n < 50) for n in TASKS), *arguments)
    assert [started.value(name, "success_rate") for name in models.split(",")] == [0.95, 0.5]


def test_a_leaderboard():
    started = start("model,mode,accuracy,n,total_cost", [("A", "x", 92.5, 400, 8), ("B", "x", 60, 400, 4)])
    assert (started.value("A", "success_rate"), started.value("A", "cost_mean")) == pytest.approx((0.925, 0.02))
    assert started.decision.recommended == "A" and "percentage" in started.said


def test_a_harness_log_is_recognised():
    log = ROOT / "tests/data/harness_logs/promptfoo/v3.json"
    assert "one kind of file" in engine("init", log, write("r.csv", "task,passed\n1,true\n")).err
    assert Started(log).policy.data.format == "promptfoo"


def test_reading_options_can_be_given():
    Path("结果 [1].csv").write_bytes(table("模型,题号,通过", (("甲", n, "是") for n in TASKS)).encode("gbk"))
    assert "--set" in engine("init", "结果 [1].csv").err
    assert Started("结果 [1].csv", "--set", "data.encoding=gbk").decision.recommended == "甲"


@pytest.mark.parametrize("seed", range(100))
def test_any_name_is_written_as_itself(seed):
    draw = Random(seed)
    text = "".join(draw.choices([*"a1 #:-,'\"[]{}*&!|>%@`\\\n\t.模", "null", "../", "e3"], k=draw.randint(1, 5)))
    content = read_document(f"a: {as_yaml(text)}  # remark\nb: {as_yaml([text])}", Path("t")).content
    assert content == {"a": text, "b": [text]}


def test_without_results_it_writes_a_working_example():
    assert [engine(*command).code for command in (["init"], ["validate"], ["test"], ["decide", "--no-site"])] == [0] * 4
    assert Path("policies/policy.schema.json").read_text() == engine("schema").out
    assert Path("mkdocs.yml").exists() and Path(".github/workflows/decisions.yml").exists()


@pytest.mark.parametrize("arguments", [(), ("r.csv",)])
def test_it_never_overwrites(arguments):
    write("r.csv", table("candidate,task,passed", (("A", n, True) for n in TASKS)))
    engine("init", *arguments)
    edited = {path: path.read_text() + "\n# mine\n" for path in Path().rglob("*") if path.is_file()}
    for path, text in edited.items():
        write(path, text)
    ran = engine("init", *arguments)
    assert ran.code == 0 and "Wrote" not in ran.out
    assert {path: path.read_text() for path in Path().rglob("*") if path.is_file()} == edited


@pytest.mark.parametrize("name", ["../up", "a.test", ""])
def test_a_name_must_be_a_policys(name):
    assert "--name" in refusal("candidate,task,passed", [("A", 1, True)], "--name", name)


def test_a_refusal_names_the_file_as_it_was_typed():
    assert refusal("candidate,task,passed", []).startswith("r.csv: ")


def test_it_says_when_ci_will_not_see_the_results():
    shell("git init -q && echo '*.csv' > .gitignore")
    assert "git ignores r.csv" in start("candidate,task,passed", (("A", n, True) for n in TASKS)).said
