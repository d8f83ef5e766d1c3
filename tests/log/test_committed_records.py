"""The records that are in this repository: the examples', and one that every release must go on opening."""

import shutil

import pytest

import engine as library
from engine.log.differences import differences
from engine.log.history import History
from engine.log.records import policy_folders, records_in
from engine.policy.loading import find_policies
from engine.report.site.decision_page import decision_files
from engine.verdict.provenance import METHODS
from tests.cli.running import ROOT, engine
from tests.log.projects import DECISIONS, text_of
from tests.log.regenerate import FIXTURE

EXAMPLES = find_policies([ROOT / "policies"])
REMEDY = "run `python -m tests.log.regenerate` and commit the result"


def test_only_the_examples_have_records():
    stored = {folder.name for folder in policy_folders(ROOT / DECISIONS) if records_in(folder)}
    assert stored == {path.stem for path in EXAMPLES}, REMEDY


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_has_its_current_record_and_no_other(path):
    now, folder = library.decide(path), ROOT / DECISIONS / path.stem
    assert folder.is_dir() and [record.id for record in records_in(folder)] == [now.id], REMEDY
    [record] = records_in(folder)
    assert [entry.name for entry in History(folder).folder.iterdir()] == History(folder).names() != [], REMEDY
    assert record.edited_files() == differences(now, record.decision()) == [], REMEDY
    assert (record.folder / "policy.yaml").read_text("utf-8") == path.read_text("utf-8"), REMEDY
    assert record.page.read_text("utf-8") == decision_files(now)["index.md"], REMEDY


def test_a_format_1_record_opens_builds_verifies_and_gets_a_successor(empty_folder):
    assert FIXTURE.is_dir(), REMEDY
    shutil.copytree(FIXTURE, ".", dirs_exist_ok=True)
    [record] = records_in(DECISIONS / "swap")
    stored = record.decision()
    assert (stored.format, stored.subject, record.edited_files()) == (1, "B", [])
    assert stored.candidates["A"].metrics["success_rate"].value == pytest.approx(0.8)
    assert stored.title in decision_files(stored)["index.md"]

    verified = engine("verify").out
    assert ": same" in verified or (stored.provenance.methods != METHODS and "of the methods" in verified)

    policy = empty_folder / "swap.yaml"
    policy.write_text(policy.read_text().replace("50%", "40%"))
    assert engine("decide", policy).code != 2
    assert engine("site", "build").code == 0
    assert record.id in text_of("swap/index.md") and ">looser<" in text_of("swap/index.md")
