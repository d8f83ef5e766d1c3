"""Following the advice on sample size gives the chance of passing that it names."""

import numpy as np
import pytest

from tests.benchmarks import worlds
from tests.deciding import PAIR, gate, runs, table

STUDIES = 300
CLUSTERS = "{columns: {cluster: cluster}}"


def passing(world, rule, **sections):
    who = PAIR if "A" in world else None
    check = gate(worlds.as_table(world), f"{rule}, for_each: study", decide=who, **sections)
    return np.mean([one.status == "pass" for one in check.slices.values()])


@pytest.mark.parametrize(
    ("draw", "rule", "slack"),
    [
        (worlds.rate, "metric: success_rate, at_least", -0.04),
        (worlds.trials, "metric: success_rate, at_least", -0.05),
        (lambda *at: worlds.paired(*at, 0.06, 0.04), "metric: success_rate, vs_incumbent: difference, at_least", -0.05),
        (lambda *at: worlds.paired(*at, 0, 0.02), "metric: success_rate, vs_incumbent: difference, at_least", -0.03),
        (worlds.priced, "metric: cps, at_most", 0.25),
        (worlds.cheaper, "metric: cps, vs_incumbent: relative, at_most", 0.12),
    ],
    ids=["rate", "trials", "paired", "rare regressions", "cps", "saving"],
)
def test_with_the_tasks_needed_a_check_passes_70_to_90_percent_of_the_time(draw, rule, slack):
    rng = np.random.default_rng(0)
    pilot = draw(rng, (1, 100))
    sections = {"data": "{columns: {cost: x}}" if "cps" in rule else "{}"}
    who = PAIR if "A" in pilot else None
    rule += f": {gate(worlds.as_table(pilot), f'{rule}: 0.5', decide=who, **sections).value + slack}"
    advice = gate(worlds.as_table(pilot), rule, decide=who, **sections)
    assert advice.status == "inconclusive"
    # Drawing from the pilot's own tasks makes its measured value the true one.
    picks = rng.integers(100, size=(STUDIES, advice.tasks_needed))
    world = {name: {key: values[0][picks] for key, values in columns.items()} for name, columns in pilot.items()}
    assert 0.7 <= passing(world, rule, **sections) <= 0.9


@pytest.mark.parametrize(("alike", "tasks", "helps"), [(1000, 120, True), (0.2, 120, False), (1000, 30, False)])
def test_more_trials_help_only_where_they_would(alike, tasks, helps):
    """They cannot where tasks differ, or are so few that a rare hopeless one could be missing."""
    rng, rule = np.random.default_rng(1), "metric: success_rate, at_least: {}"
    ease = worlds.ease(rng, (1, tasks), 0.6, alike)
    few, many = (worlds.chance(rng, (studies, tasks, trials), ease) for studies, trials in ((1, 4), (10, 200)))
    advice = gate(worlds.as_table({"B": {"passed": few}}), rule.format(few.mean() - 0.04))
    assert (advice.status, advice.more_trials_help) == ("inconclusive", helps)
    assert (passing({"B": {"passed": many}}, rule.format(ease.mean() - 0.04)) > 0.5) == helps


def test_clusters_and_many_candidates_need_more_tasks():
    rule = "metric: success_rate, at_least: 85%"
    alone = gate(runs(wins=90), rule).tasks_needed
    clustered = gate(runs(tasks=500, wins=450, cluster=lambda task: task // 5), rule, data=CLUSTERS).tasks_needed
    many = {"objectives": "{success_rate: max}", "decide": "{choose_by: success_rate}"}
    assert clustered == pytest.approx(5 * alone, rel=0.02)
    assert gate(table(*(runs(name, wins=90) for name in "ABCDE")), rule, **many).tasks_needed > 1.4 * alone


def test_the_extra_runs_are_priced_for_both_sides():
    frame = table(runs("A", wins=90, trials=2, cost=1), runs(wins=89, trials=2, cost=0.5))
    check = gate(frame, "metric: success_rate, vs_incumbent: difference, at_least: -3%", decide=PAIR)
    assert check.extra_cost == pytest.approx((check.tasks_needed - 100) * 3)


def test_on_the_threshold_no_sample_will_do_and_the_provable_margin_passes():
    check = gate(runs(wins=90), "metric: success_rate, at_least: 90%")
    assert check.tasks_needed is None
    assert "no sample will settle it" in check.next_step
    assert gate(runs(wins=90), f"metric: success_rate, at_least: {check.provable}").status == "pass"
