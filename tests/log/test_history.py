import shutil

import pytest

from engine.log.history import History
from tests.cli.running import engine, shell, write
from tests.log.projects import DECISIONS, POLICY, decide, results, text_of

STRICT = POLICY.replace("80%", "99%")


@pytest.fixture(autouse=True)
def project(empty_folder):
    results()


def entries(name="p"):
    history = History(DECISIONS / name)
    return [history.read(each) for each in history.names()]


def test_going_back_to_an_earlier_policy_makes_its_decision_the_latest():
    first, second, third = decide(), decide(text=STRICT), decide()
    assert first == third != second
    assert [(entry.id, entry.verdict) for entry in entries()] == [(first, "go"), (second, "no-go"), (first, "go")]
    assert [[change.effect for change in entry.changes] for entry in entries()] == [[], ["tighter"], ["looser"]]
    assert f"p/{first}/" in text_of("index.md") and second not in text_of("index.md")
    assert text_of("p/index.md").index(">looser<") < text_of("p/index.md").index(">tighter<")


def test_an_entry_from_a_fast_clock_does_not_stay_the_latest():
    decide()
    [entry] = (DECISIONS / "p/history").iterdir()
    entry.rename(entry.with_name("2999" + entry.name[4:]))
    newer = decide(text=STRICT)
    assert entries()[-1].id == newer


def test_a_deleted_record_leaves_the_pages():
    first, second = decide(), decide(text=STRICT)
    shutil.rmtree(DECISIONS / "p" / second)
    assert engine("site", "build").code == 0
    assert first in text_of("index.md") and second not in text_of("index.md") + text_of("p/index.md")
    shutil.rmtree(DECISIONS / "p" / first)
    assert engine("site", "build").code == 0
    assert first not in text_of("index.md") and not (DECISIONS / "p/index.md").exists()


def test_a_damaged_entry_is_named_rather_than_skipped():
    decide(), decide(text=STRICT)
    latest = max((DECISIONS / "p/history").iterdir())
    latest.write_text("<<<<<<<")
    ran = engine("site", "build")
    assert ran.code == 2 and latest.name in ran.err


def test_two_branches_merge_and_the_page_compares_neighbours():
    first = decide()
    shell("git init -qb main && git add . && git commit -qm first && git checkout -qb other")
    other = decide(text=STRICT)
    shell("git checkout p.yaml && git add . && git commit -qm other && git checkout -q main")
    last = decide(text=POLICY.replace("80%", "85%"))
    assert shell("git add . && git commit -qm last && git merge -q --no-edit other && git status --porcelain").out == ""
    assert engine("site", "build").code == 0
    assert [entry.id for entry in entries()] == [first, other, last]
    assert entries()[1].commit == shell("git rev-list --max-parents=0 HEAD").out.strip()
    assert "from 99% to 85%" in text_of("p/index.md")
    assert shell("git status --porcelain").out == ""


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("80%", "70%", set()),
        ("latency: cost", "latency: cost * 2", set()),
        ("region: us", "region: eu", set()),
        ("price: 2", "price: 3", {"cps_rule"}),
        ("currency: USD", "currency: EUR", {"cps_rule"}),
        ("ok: passed", "ok: passed and cost < 1", {"success_rule", "cps_rule"}),
        ("files: [r.csv]", "files: [r.csv], where: cost > 0", {"success_rule", "cps_rule"}),
    ],
)
def test_a_trend_breaks_only_where_its_figure_is_redefined(old, new, broken):
    text = POLICY.replace("[r.csv]", "[r.csv], columns: {latency: cost}, derive: {ok: passed}").replace(
        "full: passed", "full: ok"
    )
    text += "candidates: {A: {price: 2, region: us}}\ncost: {currency: USD, components: {m: {amount: price}}}\n"
    decide(text=text), decide(text=text.replace(old, new))
    before, after = (entry.headlines["A"] for entry in entries())
    assert {rule for rule in ("success_rule", "cps_rule") if getattr(before, rule) != getattr(after, rule)} == broken


def test_a_policy_outside_the_project_leaves_no_path(tmp_path_factory):
    outside = tmp_path_factory.mktemp("someone")
    results(path=outside / "r.csv")
    assert engine("decide", write(outside / "p.yaml", POLICY)).code == 0
    assert entries()[0].policy_path is None
    assert engine("verify").code == 0  # the same data happens to be beside the site
    results(wins=1)
    assert engine("verify").code == 3
    assert engine("verify", outside / "p.yaml").code == 0
