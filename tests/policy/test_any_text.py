"""No policy text ends in a traceback: it is refused with a place, or everything downstream can read it."""

import json
import random
import re

import pytest

from engine.policy.edits import compare
from engine.policy.loading import PolicyError
from engine.policy.plain import rules
from tests.policy.writing import RICH, read

WORDS = sorted(set(re.findall(r"[\w%.^-]+", RICH)))
VALUES = [
    "null", "[]", "{}", "''", "[[1]]", "{a: {b: c}}", "[null]", "true", "-1", "0", "1e400", "9" * 400, "-0.0", "50%",
    "'a\"b'", '"\\n"', "[a, b]", "{metric: drift}", "(" * 90 + "1" + ")" * 90, "1 +" * 300 + "1", "模型", "not " * 200,
]  # fmt: skip
SIGNS = [*":,[]{}'\"#&*!|>%@`?-\\()\n\t \x00\x85\u2028\ufeff\ud800", "---\n", "<<: ", "\n  ", "%YAML 9.9\n"]


def mutated(rng):
    source = RICH
    for _ in range(rng.choice((1, 1, 2, 5))):
        pattern, options = rng.choice([
            (r"(?<=: )[^,{}\[\]\n]+", VALUES), (r"(?<=: )[\[{].*", VALUES), (r"[\w%.^-]+", WORDS), (r"(?s).", SIGNS),
            (r".*\n", ["", *RICH.splitlines(keepends=True)]), (r"\w+: [^,{}\[\]\n]+, ", [""]),
        ])  # fmt: skip
        start, end = rng.choice(list(re.finditer(pattern, source))).span()
        source = source[:start] + rng.choice(options) + source[end:]
    return source


def survives(source, sets=()):
    """Whether it is a valid policy."""
    try:
        policy = read(source, sets)
    except PolicyError as error:
        assert error.problems
        assert all(re.fullmatch(r"p\.yaml:\d+:\d+: \S.+", str(problem)) for problem in error.problems)
        assert "cannot be read: " not in str(error)  # pydantic's own words
        return False
    assert json.dumps(policy.canonical(), allow_nan=False, ensure_ascii=False).encode()
    assert rules(policy)
    assert compare(policy, policy) == {}
    assert bool(compare(RICH_POLICY, policy)) == bool(compare(policy, RICH_POLICY))
    return True


RICH_POLICY = read(RICH)


@pytest.mark.parametrize("seed", range(3))
def test_mutated_policies(seed):
    rng = random.Random(seed)
    assert {survives(mutated(rng)) for _ in range(120)} == {True, False}


def test_random_settings():
    rng = random.Random(0)
    starts = ["gates.fast", "gates.new", "metrics.stars", "candidates.ours", "data", "data.columns", "replacement"]
    sets = (f"{rng.choice(starts)}.{rng.choice(WORDS + SIGNS)}={rng.choice(VALUES + SIGNS)}" for _ in range(60))
    assert {survives(RICH, [each]) for each in (*sets, "confidence=99%")} == {True, False}
