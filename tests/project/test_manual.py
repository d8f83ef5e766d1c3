import re
import shutil
from pathlib import Path

import pytest
import yaml
from typer.main import get_command

from engine.cli.app import app
from engine.report.formats import FORMATS
from engine.workflows.init import ci
from tests.cli.running import ROOT, engine, policy_giving, shell
from tests.project.transcripts import check_page

pytestmark = pytest.mark.usefixtures("empty_folder")
DOCS = ROOT / "site/docs"


def test_the_tutorial(monkeypatch):
    monkeypatch.setattr(ci, "installed_source", lambda *_: ci.Source("git+https://git.example/engine"))
    shutil.copy(ROOT / "policies/results/support-tickets.csv", "tickets.csv")
    check_page(DOCS / "tutorial.md")


def test_the_commands_page():
    engine("init")
    check_page(DOCS / "commands.md")


def test_the_commands_page_names_every_command_format_and_option():
    page = (DOCS / "commands.md").read_text()
    commands = get_command(app).commands
    options = {word for name in ("init", "decide", "test") for each in commands[name].params for word in each.opts}
    wanted = [*(f"`engine {name}" for name in commands), *(f"`{name}`" for name in FORMATS)]
    assert [word for word in wanted + [f"`{each}" for each in options if each[0] == "-"] if word not in page] == []


def test_the_pull_requests_page():
    shutil.copytree(ROOT / "policies", "policies")
    shell("git init -q -b main && git add . && git commit -qm examples")
    check_page(DOCS / "pull-requests.md")


def test_the_gitlab_jobs_report_record_and_publish_a_no_go(tmp_path_factory):
    text = re.search(r'title=".gitlab-ci.yml"\n(.*?)```', (DOCS / "pull-requests.md").read_text(), re.DOTALL)[1]
    jobs = yaml.safe_load(text)
    remote = tmp_path_factory.mktemp("remote")
    policy_giving("no-go")
    shell(f"git init -q --bare -b main {remote} && git init -q -b main && git remote add origin {remote}")
    shell("engine init policies/no-go.csv && git add . && git commit -qm first")
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD", "CI_DEFAULT_BRANCH": "main", "CI_SERVER_HOST": "localhost"}
    for job, code in (("review", 1), ("publish", 0), ("verdict", 1)):
        shell("\n".join(jobs[job]["script"]), code=code, **variables)
    assert "No-go" in Path("decisions.md").read_text() and Path("_site/index.html").exists()
    assert "decision.json" in shell("git ls-tree -r --name-only main", remote).out


def test_the_readme():
    shutil.copytree(ROOT / "policies/results", "policies/results")
    check_page(ROOT / "README.md")
