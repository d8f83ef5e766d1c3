import json
from pathlib import Path

import pytest

from engine.policy.document import read_document
from engine.workflows.policy_tests import rows
from tests.cli.running import engine, names_in, policy_giving, shell, write

pytestmark = pytest.mark.usefixtures("empty_folder")
GOOD = "rows: [{repeat: 100, candidate: A, task: t$n, passed: true}]"
BAD = GOOD.replace("true", "false")


def run(*cases, policy=None):
    path = policy_giving("go", "p")
    if policy:
        write(path, policy)
    write("policies/p.test.yaml", "tests:\n" + "".join(f"  case {n}: {{{case}}}\n" for n, case in enumerate(cases)))
    return engine("test")


def test_passing_tests_store_nothing_and_name_the_gates_that_never_fail():
    policy_giving("go", "untested")
    ran = run(f"{GOOD}, expect: {{verdict: go, recommended: A}}", "files: [p.csv], expect: {verdict: go}")
    assert ran.code == 0 and "2 passed, 0 failed" in ran.out
    assert "No test makes these fail: good-enough" in ran.out and "policies/untested.yaml" in ran.out
    assert names_in() == ["policies"]
    assert "No test makes" not in run(f"{BAD}, expect: {{checks: {{good-enough: fail}}}}").out


@pytest.mark.parametrize(
    ("expect", "shown"),
    [
        ("verdict: go", "expected go, found no-go"),
        ("recommended: A", "expected A, found no recommendation"),
        ("checks: {good-enough: pass}", "expected pass, found fail"),
        ("checks: {good-enugh: fail}", "Did you mean good-enough?"),
        ("candidates: {A: {verdict: go}}", "expected go, found no-go"),
        ("candidates: {B: {verdict: no-go}}", "none of that name"),
    ],
)
def test_a_failure_shows_expected_against_found(expect, shown):
    ran = run(f"{BAD}, expect: {{{expect}}}")
    assert ran.code == 1
    assert shown in ran.out and "policies/p.test.yaml:2:" in ran.out


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (GOOD, "expects nothing"),
        (f"{GOOD}, expect: {{checks: {{}}}}", "expects nothing"),
        (f"{GOOD}, expect: {{candidates: {{A: {{}}}}}}", "expects nothing"),
        (f"{GOOD}, expect: {{verdit: go}}", "verdict"),
        ("expect: {verdict: go}", "either `rows` or `files`"),
        (GOOD.replace("100", "0") + ", expect: {verdict: go}", "`repeat` must"),
        (GOOD.replace("100", "1e12") + ", expect: {verdict: go}", "over 200,000 rows"),
        (GOOD.replace("A", "[]") + ", expect: {verdict: go}", "gives no row"),
        (GOOD.replace("A,", "A, file_name: ../x,") + ", expect: {verdict: go}", "no folder"),
        (GOOD.replace("true", "0.5") + ", expect: {verdict: no-go}", "the test's table"),
    ],
)
def test_a_test_that_cannot_be_trusted_is_an_error(case, said):
    ran = run(case)
    assert ran.code == 2
    assert said in ran.err and "policies/p.test.yaml:2:" in ran.err


def test_finding_no_tests_is_an_error():
    assert engine("test").code == 2
    assert engine("test", policy_giving("go")).code == 2
    write("policies/go.test.yaml", "tests: {}")
    assert "no tests" in engine("test").err
    Path("policies/go.test.yaml").rename("policies/gone.test.yaml")
    assert "no gone.yaml beside" in engine("test").err


def test_a_test_file_is_never_taken_for_a_policy():
    run(f"{GOOD}, expect: {{verdict: go}}")
    assert engine("validate").code == engine("decide", "--no-site").code == engine("test", "policies/p.yaml").code == 0


def test_a_tests_files_stay_inside_the_repository(monkeypatch):
    policy_giving("go", "outside")
    shell("git init -q inner")
    monkeypatch.chdir("inner")
    ran = run("files: [../../policies/outside.csv], expect: {verdict: go}")
    assert ran.code == 2 and "outside the repository" in ran.err


def test_inline_rows_stand_for_any_kind_of_file():
    policy = (
        "data: {files: ['logs/*'], format: inspect, encoding: gbk, columns: {candidate: file_name()}}\n"
        "success: {full: passed}\ngates: {q: {metric: success_rate, at_least: 80%}}"
    )
    case = "rows: [{repeat: 50, file_name: [old, 新], task: $n, passed: yes}], candidate: 新, expect: {recommended: 新}"
    assert run(case, policy=policy).code == 0


def test_rows_expand(empty_folder):
    text = "- {v: [4.1, 4.10], task: $v-$n, judge: {ok: null}, price: $0.25}\n- {repeat: 2, v: x, task: $n}"
    defaults = {"judge": {"ok": True, "by": "rule"}}
    [file] = rows.write(read_document(text, Path("t")).content, defaults, empty_folder)
    blank = {"ok": None, "by": "rule"}
    assert [json.loads(line) for line in file.read_text().splitlines()] == [
        {"v": "4.1", "task": "4.1-1", "judge": blank, "price": "$0.25"},
        {"v": "4.10", "task": "4.10-1", "judge": blank, "price": "$0.25"},
        {"v": "x", "task": "1", **defaults},
        {"v": "x", "task": "2", **defaults},
    ]
