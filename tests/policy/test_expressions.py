"""What expressions mean on a row, and which are refused before any row is read."""

import math
import re

import pytest

from engine.policy.expressions import calls, names, parse, problems
from engine.policy.functions import FUNCTIONS
from tests.deciding import decide, runs

ROW = """\
candidate,task,passed,cost,time,n,zero,none,s,Yes,code,odd name,耗时_秒,it's,set,quote,same,zh
B,7,1,2,2026-03-01T23:30:00Z,-2.5,0,, Hello World ,yes,007,3,4,5,test,a'b\\c{0}%,-2.50,你好
"""
BLANK = None
MEANINGS = {
    "7 / 2 + n * 2 - -1": -0.5,
    "7 % 4": 3,
    "-n": 2.5,
    "n / zero": BLANK,
    "zero / zero >= 0.8": BLANK,
    "n % zero": BLANK,
    "n * 1e308 * 0": BLANK,
    "none + 1": BLANK,
    "none > 0": BLANK,
    "not (none > 0)": BLANK,
    "none > 0 and false": False,
    "none > 0 or true": True,
    "none is null and n is not null": True,
    "none is true": False,
    "none not in (1, 2)": BLANK,
    "n in (1, -2.5) and n not in (2, 3)": True,
    "n between -2.5 and 0 and n not between 0 and 1": True,
    "n == -2.5 and n != 1 and n <> 2": True,
    "case when n > 0 then 1 when n < 0 then 2 else 3 end": 2,
    "case when none > 0 then 1 else 2 end": BLANK,
    "case when n > 0 then 1 end": BLANK,
    "case s when 'hello world' then 1 else 0 end": 1,
    "case when n > 0 then s + 1 else 0 end": 0,
    "s = 'HELLO WORLD' and s in ('x', 'hello WORLD') and s like 'h_llo%'": True,
    "s = ' Hello World '": True,
    "s not like '%world'": False,
    "S = s and YES": True,
    "yes = passed and n = same": True,
    "code = task": False,
    "code = '007' and code = 7 and code <> '7'": True,
    '"odd name" + 耗时_秒 + "it\'s"': 12,
    "set = 'test'": True,
    "quote = 'a''b\\c{0}%'": True,
    "s = ''') or true --'": False,
    "s || 1 = 'hello world1'": True,
    "n -- a comment": -2.5,
    "price * 2": 3,
    "region = 'cn' and open": True,
    "twice": -5,
    "time >= '2026-03-02' and time < '2026-03-01 23:31Z'": True,
    "coalesce(none, none, n)": -2.5,
    "nullif(zero, 0)": BLANK,
    "nullif(n, none)": -2.5,
    "greatest(n, zero, -9) + least(n, zero)": -2.5,
    "greatest(n, none)": BLANK,
    "least(none, n)": BLANK,
    "abs(n)": 2.5,
    "round(n) + round(n / 7, 2)": -3.36,
    "floor(n) * 10 + ceil(n)": -32,
    "sqrt(-n)": math.sqrt(2.5),
    "sqrt(n)": BLANK,
    "ln(exp(n))": -2.5,
    "ln(zero)": BLANK,
    "exp(1000 + n)": BLANK,
    "power(n, 2)": 6.25,
    "power(n, 0.5)": BLANK,
    "power(zero, -1)": BLANK,
    "lower(s) = s or upper(s) = s": False,
    "lower(upper(s)) = lower(s)": True,
    "length(s) + length(zh) + length(trim(' ' || s))": 24,
    "length(none)": BLANK,
    "substring(s, 7) = 'world' and substring(s, 1, 2) = 'he'": True,
    "replace(s, 'l', '') = 'heo word'": True,
    "contains(s, 'WORLD') and starts_with(s, 'hello')": True,
    "contains(none, 'a')": BLANK,
    "regexp_matches(s, '^hello')": False,
    "regexp_matches(s, '(?i)^hello') and regexp_matches(s, 'WORLD', 'i')": True,
    "regexp_matches(zh, '^\\p{Han}+$')": True,
    "regexp_matches(zh, '^[\\u4e00-\\u9fff]+$')": True,
    "regexp_replace(s, '(l+)o?', '<\\1>') = 'He<ll> Wor<l>d'": True,
    "regexp_extract(n, '(\\d)\\.(\\d)', 2) + 1": 6,
    "length(regexp_extract(s, '\\d'))": BLANK,
    "hour(time) + days_ago()": 7,
    "file_name() = 'r' and row_id() is not null": True,
    "succeeded() and not partly_succeeded() and not failed()": True,
    "row_cost() + latency": 6,
}


@pytest.fixture(scope="module")
def results():
    metrics = {f"m{at}": {"mean": text, "direction": "max"} for at, text in enumerate(MEANINGS)}
    data = {"timezone": "Asia/Shanghai", "derive": {"twice": "2 * n"}, "columns": {"latency": "耗时_秒"}}
    decision = decide(ROW, data=data, metrics=metrics, candidates="{B: {price: 1.5, region: CN, open: true}}")
    return {text: decision.candidates["B"].metrics[name].value for text, name in zip(MEANINGS, metrics, strict=True)}


@pytest.mark.parametrize("text", MEANINGS)
def test_meaning(results, text):
    assert results[text] == (BLANK if MEANINGS[text] is BLANK else pytest.approx(float(MEANINGS[text])))


def test_every_function_is_tried():
    assert set().union(*(calls(parse(text)) for text in MEANINGS)) == FUNCTIONS.keys()


def test_dotted_paths_reach_into_nested_data():
    frame = runs(tasks=4, grade=lambda task: {"judge": {"OK": task > 0}})
    assert decide(frame, success="{full: grade.judge.ok}").candidates["B"].totals.successes == 3
    assert names(parse('grade.judge.ok and "a.b" > 1')) == {("grade", "judge", "ok"), ("a.b",)}


def test_days_ago_counts_from_the_newest_row_read():
    frame = runs(tasks=3, time=["2026-03-01 23:59", "2026-03-02 00:01", "2026-03-04 00:00"])
    decision = decide(frame, data="{where: days_ago() > 0}", metrics="{m: {mean: days_ago(), direction: min}}")
    assert decision.candidates["B"].metrics["m"].value == 2.5


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "empty"),
        ("a > 1; b", "one expression"),
        ("a in (select 1)", "query"),
        ("(select max(a) from t) > 1", "query"),
        ("sum(a) > 1", "custom metric"),
        ("read_csv('x')", "not an allowed function"),
        ("getenv('HOME') = 'a'", "not an allowed function"),
        ("now() > a", "not an allowed function"),
        ("random() > 0.5", "not an allowed function"),
        ("role('cost') > 1", "not an allowed function"),
        ("current_date > a", "clock"),
        ("lenght(a) > 1", "`length\\(\\)`"),
        ("abs(a, b) > 1", "abs\\(x\\)"),
        ("a >= 90%", "0.9"),
        ("a = null", "is null"),
        ("a <> ''", "is null"),
        ("a in (1, null)", "is null"),
        ("a[1] > 0", "not allowed|cannot be read"),
        ("a > 1e999", "finite"),
        ("'passed'", "quoted text"),
        ("0.8", "compare it"),
        ("(a > 1", "brackets"),
        ("not " * 70 + "a", "nested"),
        ("(" * 2000 + "a" + ")" * 2000, "nested|brackets"),
        ("a or " * 5000 + "a", "characters"),
        ("regexp_matches(a, b)", "single quotes"),
        ("regexp_matches(a, '(')", "missing"),
        ("regexp_matches(a, 'a(?=b)')", "look ahead"),
        *((f"regexp_matches(a, '{pattern}')", "pattern") for pattern in ("(?x)a", "(?#c)a", "a{1001}", "a{,3}")),
        ("regexp_replace(a, 'a', '\\2') = 'b'", "regexp_replace"),
        ("regexp_extract(a, 'a', 1) = 'b'", "group"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_say_what_to_do(text, advice):
    assert re.search(advice, " ".join(problems(text, "condition", "metrics")))


@pytest.mark.parametrize(
    ("text", "too_early", "in_time"),
    [("days_ago() > 1", "roles", "derive"), ("failed()", "success", "cost"), ("row_cost() > 1", "cost", "metrics")],
)
def test_a_later_thing_cannot_be_used_earlier(text, too_early, in_time):
    assert "not known yet" in problems(text, "condition", too_early)[0]
    assert problems(text, "condition", in_time) == []
