import pytest

from tests.deciding import PAIR, decide, runs, statuses, table

STABLE = "{max_success_drop: 10%, min_cps_saving: 0%, stable_days: 4}"


def replace(frame, rules, **sections):
    return decide(frame, decide=PAIR, gates=None, replacement=rules, **sections)


def days(*wins, tasks=100, cost=0.5):
    """The incumbent passes 90% each day, and the challenger as given. None is a day without runs."""
    return table(
        *(
            runs(name, tasks, won * tasks // 100, first=day * tasks, cost=price, time=f"2026-03-{day + 1:02}")
            for day, new in enumerate(wins)
            if new is not None
            for name, won, price in (("A", 90, 1), ("B", new, cost))
        )
    )


@pytest.mark.parametrize(
    ("wins", "cost", "saving", "expected"),
    [
        (90, 0.5, "15%", ("pass", "pass")),
        (86, 0.8, "15%", ("inconclusive", "inconclusive")),
        (80, 0.9, "15%", ("fail", "fail")),
        (90, 1.2, "-50%", ("pass", "pass")),
    ],
)
def test_success_and_saving(wins, cost, saving, expected):
    checks = (
        replace(days(wins, cost=cost), f"{{max_success_drop: 5%, min_cps_saving: {saving}}}").candidates["B"].checks
    )
    success, cps = checks["replacement.success"], checks["replacement.cps"]
    assert (success.status, cps.status) == expected
    assert (success.value, cps.value) == pytest.approx(((wins - 90) / 100, cost * 90 / wins - 1))


def test_only_stated_rules_are_checked_on_the_policys_basis():
    found = statuses(replace(days(90), "{max_success_drop: 0}", basis="observed"))
    assert {name: status for name, status in found.items() if "data." not in name} == {"replacement.success": "pass"}


@pytest.mark.parametrize(("least", "expected"), [(90, "pass"), (91, "inconclusive")])
def test_min_tasks_counts_the_tasks_compared(least, expected):
    frame = table(runs("A", trials=2), runs(first=10, trials=2))
    decision = replace(frame, {"max_success_drop": 0.1, "min_tasks": least}, data="{pairing: common}")
    assert statuses(decision)["replacement.tasks"] == expected


@pytest.mark.parametrize(
    ("frame", "expected", "words"),
    [
        (days(90, 90, 90, 90), "pass", "No single day"),
        (days(0, 90, 90, 90, 90), "pass", "No single day"),
        (days(100, 100, 100, 78), "pass", "No single day"),
        (days(100, 50, 100, 100), "fail", "On 2026-03-02"),
        (days(100, None, 100, 0, 100), "fail", "last 4 days"),
        (days(*[100] * 9, 78, 78, 78, 78), "fail", "Over the last 4 days"),
        (days(81, 81, 81, 81), "inconclusive", "Over the last 4 days"),
        (days(90, 90, 90), "inconclusive", "2026-02-28"),
        (days(90, 90, None, 90, 90), "inconclusive", "2026-03-03"),
        (days(100, 100, 100, 100, tasks=29), "inconclusive", "under 30 tasks"),
        (days(90, 90, 90, 90).drop(columns="time"), "inconclusive", "no time"),
        (table(days(90, 90, 90, 90), runs("C", cost=1, time="2026-03-05")), "inconclusive", "2026-03-05"),
        (days(90, 90, 90, 90).replace({"time": {"2026-03-01": None}}), "inconclusive", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_stability(frame, expected, words):
    check = replace(frame, STABLE).candidates["B"].checks["replacement.stability"]
    assert check.status == expected
    assert words in check.reason
    assert (check.next_step is not None) == (expected == "inconclusive")


def test_min_daily_tasks_lowers_the_bar():
    decision = replace(days(100, 100, 100, 100, tasks=20), STABLE.replace("}", ", min_daily_tasks: 20}"))
    assert statuses(decision)["replacement.stability"] == "pass"


def test_a_days_interval_is_widened_for_the_number_of_days():
    frame = days(*[100] * 13, 70)
    alone = decide(frame, decide=PAIR, gates="""{g: {metric: success_rate, vs_incumbent: difference, at_least: -10%,
        where: days_ago() = 0, basis: alarm}}""", replacement="{max_success_drop: 10%, stable_days: 14}")  # fmt: skip
    assert (statuses(alone)["g"], statuses(alone)["replacement.stability"]) == ("fail", "pass")
