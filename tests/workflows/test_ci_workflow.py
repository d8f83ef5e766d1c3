"""The workflow that `init` writes: its lint, its permissions, and its own scripts, run in scratch repositories."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from engine.workflows.init import ci
from tests.cli.running import ROOT, engine, policy_giving, shell, write

pytestmark = pytest.mark.usefixtures("empty_folder")
WORKFLOW = yaml.safe_load(ci.Workflow(".").text())
JOBS = WORKFLOW["jobs"]


def test_this_repositorys_workflow_is_the_one_that_init_writes():
    assert (ROOT / ci.WORKFLOW).read_text() == ci.Workflow(".", green_codes="0 1 3").text()


@pytest.mark.skipif(
    not shutil.which("actionlint") and not os.environ.get("ENGINE_SKIP_NO_TEST"), reason="needs actionlint"
)
@pytest.mark.parametrize("workflow", [ci.Workflow("."), ci.Workflow('a "b"', branch="it's", folder="评测 #1")])
def test_actionlint_accepts_it(workflow):
    write("workflow.yml", workflow.text())
    assert shell("actionlint workflow.yml").out == ""


def test_a_pull_requests_content_never_meets_a_token_that_can_write():
    text = ci.Workflow(".").text()
    assert "pull_request_target" not in text and "secrets." not in text and WORKFLOW["permissions"] == {}
    assert JOBS["review"]["permissions"] == {"contents": "read"}
    assert not any("checkout" in step.get("uses", "") for step in JOBS["comment"]["steps"])
    assert "github.event_name != 'pull_request'" in JOBS["record"]["if"]
    assert not [step for job in JOBS.values() for step in job["steps"] if "${{" in step.get("run", "")]


def run_steps(job, temp, **variables):
    """Each script of a job but the install, whatever the others gave. Returns their exit codes by name."""
    files = {name: str(write(temp / name, "")) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_ENV")}
    codes = {}
    for step in JOBS[job]["steps"]:
        if "run" in step and step.get("id") != "install":
            exported = dict(line.split("=") for line in (temp / "GITHUB_ENV").read_text().splitlines())
            settings = WORKFLOW["env"] | step.get("env", {}) | files | exported | variables
            codes[step["name"]] = shell(step["run"], code=None, RUNNER_TEMP=str(temp), **settings).code
    return codes


@pytest.fixture
def temp(tmp_path_factory):
    return tmp_path_factory.mktemp("runner")


def test_a_no_go_fails_the_review_and_is_still_summed_up(temp):
    policy = policy_giving("go", "p")
    shell("git init -q && git add . && git commit -qm first")
    write(policy, policy.read_text().replace("80%", "99%"))
    shell("git commit -qam second")
    assert run_steps("review", temp) == {"Validate": 0, "Test": 0, "Diff": 0, "Decide": 1}
    summary = (temp / "GITHUB_STEP_SUMMARY").read_text()
    assert "tighter" in summary.lower() and "No-go: `p`" in summary


def test_a_no_go_on_the_default_branch_is_recorded_and_built(temp):
    policy_giving("no-go")
    shell(f"git init -q --bare -b main {temp}/remote && git init -q -b main && engine init policies/no-go.csv")
    shell(f"git add . && git commit -qm first && git remote add origin {temp}/remote && git push -qu origin main")
    codes = {"Decide": 0, "Build the site": 0, "Keep the records": 0, "Pass or fail on the verdict": 1}
    assert run_steps("record", temp) == codes
    assert "decision.json" in shell("git ls-tree -r --name-only main", temp / "remote").out
    assert Path("_site/index.html").exists()
    assert run_steps("record", temp) == codes
    assert shell("git rev-list --count main", temp / "remote").out == "2\n"


@pytest.mark.parametrize(
    ("summary", "earlier", "call", "body"),
    [
        ("No-go", "", "issues/5/comments --field", "No-go"),
        ("No-go", "77", "PATCH issues/comments/77", "No-go"),
        ("x" * 70_000, "", "issues/5/comments --field", "too long"),
        (None, "77", "PATCH issues/comments/77", "Nothing was decided"),
    ],
    ids=["first", "later", "long", "missing"],
)
def test_one_comment_is_kept_up_to_date(temp, summary, earlier, call, body):
    write(temp / "gh", f'#!/bin/sh\ncase "$*" in *--paginate*) echo {earlier};; *) echo "$*" > call;; esac').chmod(
        0o755
    )
    for name in ("diff.md", "decide.md") if summary else ():
        write(name, summary)
    codes = run_steps("comment", temp, PATH=f"{temp}:{os.environ['PATH']}", ISSUES="issues", NUMBER="5", GH_TOKEN="")
    assert list(codes.values()) == [0]
    assert call in Path("call").read_text() and body in Path("body").read_text()


def installed_from(monkeypatch, record):
    found = SimpleNamespace(read_text=lambda _: record and json.dumps(record))
    monkeypatch.setattr(ci.metadata, "distribution", lambda _: found)
    return ci.installed_source(Path.cwd() / "project", Path.cwd() / "project")


GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("record", "requirement", "warns"),
    [
        ({"url": "https://git.example/e.git", **GIT}, "git+https://git.example/e.git@abc", False),
        ({"url": "https://token@git.example/e.git", **GIT}, "git+https://git.example/e.git@abc", True),
        ({"url": "ssh://git@git.example/e.git", **GIT}, "git+ssh://git@git.example/e.git@abc", True),
        ({"url": "https://files.example/e.whl?signature=x"}, "https://files.example/e.whl", True),
        ({"url": "file:///elsewhere/e.whl"}, "file:///elsewhere/e.whl", True),
        (None, "", True),
    ],
)
def test_it_installs_from_where_the_user_did_and_leaks_no_token(monkeypatch, record, requirement, warns):
    source = installed_from(monkeypatch, record)
    assert (source.requirement, bool(source.warning)) == (requirement, warns)


def test_a_wheel_in_the_repository_is_named_from_there(monkeypatch):
    wheel = write("project/vendor/e.whl", "").resolve()
    assert installed_from(monkeypatch, {"url": wheel.as_uri()}) == ci.Source("./vendor/e.whl")


def test_a_clone_stands_for_its_origin(monkeypatch):
    shell("git init -q e && cd e && git commit -qm x --allow-empty && git remote add origin https://git.example/e.git")
    record = {"url": Path("e").resolve().as_uri()}
    assert "not pushed" in installed_from(monkeypatch, record).warning
    commit = shell("git update-ref refs/remotes/origin/main HEAD && git rev-parse HEAD", "e").out.strip()
    assert installed_from(monkeypatch, record) == ci.Source(f"git+https://git.example/e.git@{commit}")


def test_in_a_subfolder_the_workflow_goes_to_the_root(monkeypatch):
    shell("git init -q -b trunk && mkdir evals")
    monkeypatch.chdir("evals")
    engine("init")
    workflow = yaml.safe_load((".." / ci.WORKFLOW).read_text())
    assert workflow["defaults"]["run"]["working-directory"] == "evals"
    assert "refs/heads/trunk" in workflow["jobs"]["record"]["if"]
    assert {"path": "evals/_site"} in [step.get("with") for step in workflow["jobs"]["record"]["steps"]]
