import pytest

from engine.policy.edits import compare
from tests.policy.writing import RICH, problems, read


@pytest.mark.parametrize(
    ("setting", "before", "after"),
    [
        ("candidates.ours.price=1.8", "price: 0,", "price: 1.8,"),
        ("candidates.gpt-4.1.price=1.8", "price: 2.5", "price: 1.8"),
        ('candidates."gpt-4.1".price=1.8', "price: 2.5", "price: 1.8"),
        ("gates.languages.at_least=70%", "80%", "70%"),
        ("data.where=split = 'dev'", "'test'", "'dev'"),
        ("data.files=[a.csv, b.csv]", "results/*.csv", "a.csv, b.csv"),
        ("data.columns.latency=null", "latency_ms / 1000", "null"),
        ("data.weight=row", "  timezone", "  weight: row\n  timezone"),
        ("gates.safe=null", "  safe: {never: breach, why: One is too many.}\n", ""),
    ],
)
def test_a_setting_is_the_same_as_that_edit(setting, before, after):
    tried = read(RICH, [setting])
    assert tried == read(RICH.replace(before, after))
    assert compare(read(RICH), tried)


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("confidence", "write key=value"),
        ("confidence=", "write key=value"),
        ("gates..x=1", "write key=value"),
        ("confidence=95", "Did you mean 95%?"),
        ("confidense=95%", "Did you mean `confidence`?"),
        ("objectives.cps=max", "points the wrong way"),
        ("decide.incumbent=gpt-4.1", "both candidate and incumbent"),
        ("data.where=getenv('HOME')", "not an allowed function"),
        ("data.files=[a", "Close the bracket"),
        ("title.x=1", "`title` must be one name or text"),
        ("gates.saef=null", "has no `gates.saef`"),
        ("candidates.ours.prize=1", "Did you mean `price`?"),
        ("candidates.our.price=1", "Did you mean `ours`?"),
    ],
)
def test_a_bad_setting_is_named(setting, says):
    found = problems(RICH, ["cost.currency=EUR", setting])
    assert any(says in problem and f"--set `{setting}`" in problem for problem in found)


def test_a_setting_is_not_blamed_for_the_files_own_mistake():
    (problem,) = problems(RICH.replace("80%", "80"), ["confidence=99%"])
    assert "--set" not in problem
