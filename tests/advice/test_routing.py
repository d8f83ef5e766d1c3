import json

import numpy as np
import pytest

from engine.report.routing_file import routing_files
from tests.deciding import decide, refusal, runs, table

TASKS = 400
POLICY = {"decide": "{candidate: strong}", "routing": "{by: kind, max_success_drop: 1%}"}


def kind(task):
    return "hard" if task % 4 == 0 else "easy"


def pair(by=kind, tasks=TASKS, trials=1, **columns):
    """The cheap one fails the hard tasks and no others."""
    cheap = runs("cheap", tasks, trials=trials, kind=by, cost=0.1, passed=lambda task: kind(task) == "easy", **columns)
    return table(cheap, runs("strong", tasks, trials=trials, kind=by, cost=1.0, **columns))


def routed(results, **sections):
    return decide(results, **POLICY | sections).advice.routing


def routes(routing):
    return {route.label: route.candidate for route in routing.routes if route.share}


def written(decision):
    return {name: json.loads(text) for name, text in routing_files(decision).items()}.get("routing.json")


def test_easy_tasks_go_to_the_cheap_candidate():
    decision = decide(pair(), **POLICY)
    routing = decision.advice.routing
    assert (routing.gains, routing.best_single) == (True, "strong")
    assert routing.mix.metrics["cost_mean"].value == pytest.approx(0.325)
    assert routing.mix.vs_best["cost_mean"].value == pytest.approx(-0.675)
    assert routing.mix.vs_random["success_rate"].value == pytest.approx(0.75 * 0.25, abs=0.01)
    assert decision.advice.headline.startswith("Routing by kind costs 67.5% less than strong alone")
    assert written(decision)["values"] == {"easy": "cheap", "hard": "strong"}
    assert written(decision)["default"] == "strong"


def test_the_saving_is_also_given_against_the_recommended_candidate():
    results = table(pair(), runs("fair", TASKS, kind=kind, cost=0.65, passed=lambda task: task % 16 > 0))
    routing = routed(results, decide="{candidate: fair}", gates="{q: {metric: success_rate, at_least: 80%}}")
    assert "67.5% less than strong alone" in routing.sentence
    assert "50% less than the recommended fair" in routing.sentence


def test_routing_changes_nothing_else_and_row_order_changes_nothing():
    results = pair(lambda task: task * 37 % 101, trials=2)
    with_routing = decide(results, **POLICY)
    without = decide(results, **POLICY | {"routing": None})
    apart = {"advice", "id"}
    assert with_routing.model_dump(exclude=apart) == without.model_dump(exclude=apart)
    assert decide(results.sample(frac=1, random_state=1), **POLICY).advice == with_routing.advice


def test_it_finds_the_cut_points_of_a_number_and_routes_blanks():
    def length(task):
        return None if task % 20 == 0 else 500 + task if kind(task) == "hard" else task

    decision = decide(pair(length), **POLICY | {"routing": "{by: kind}"})
    short, long = written(decision)["ranges"]
    assert (short["from"], short["candidate"], long["under"], long["candidate"]) == (None, "cheap", None, "strong")
    assert 380 < short["under"] == long["from"] <= 504
    assert routes(decision.advice.routing)["(blank)"] == written(decision)["blank"] == "strong"


def test_a_column_that_means_nothing_gains_nothing():
    rng, lifts = np.random.default_rng(7), []
    for draw in range(6):
        column = rng.integers(0, 12, TASKS)
        column = column if draw % 2 else [f"v{value}" for value in column]
        sides = (("cheap", 0.8, 0.1), ("strong", 0.9, 1.0))
        frames = (runs(name, TASKS, kind=column, cost=cost, passed=rng.random(TASKS) < p) for name, p, cost in sides)
        routing = routed(table(*frames), routing="{by: kind, max_success_drop: 3%}")
        assert not routing.gains
        assert "gains nothing" in routing.sentence
        lifts.append(routing.mix.vs_random["success_rate"].value)
    assert abs(np.mean(lifts)) < 0.012


def test_the_tasks_of_a_cluster_are_held_out_together():
    results = pair(lambda task: f"user{task % 40}", user=lambda task: task % 40)
    assert routed(results).gains
    clustered = routed(results, data="{columns: {cluster: user}}")
    assert not clustered.gains
    assert clustered.mix.metrics["cost_mean"].value == pytest.approx(1)


@pytest.mark.parametrize(
    "gate",
    [
        "{never: breach}",
        "{never: breach, severity: warn}",
        "{never: breach, for_each: kind}",
        "{metric: breaches, at_most: 0}",
    ],
)
@pytest.mark.parametrize("breach", [True, None])
def test_a_candidate_is_not_offered_where_it_breaks_a_gate(gate, breach):
    results = pair(lambda task: "risky" if task % 4 == 1 else kind(task), breach=False).astype({"breach": object})
    results.loc[(results.candidate == "cheap") & (results.task == 1), "breach"] = breach
    gates = f"{{safe: {gate}, q: {{metric: success_rate, at_least: 80%}}}}"
    routing = routed(results, gates=gates, metrics="{breaches: {count: breach, direction: min}}")
    assert routes(routing) == {"easy": "cheap", "hard": "strong", "risky": "strong"}
    assert [route.barred for route in routing.routes if route.label == "risky"] == [["cheap"]]
    assert routing.passes


def test_regressions_bar_a_candidate_too():
    sections = {"decide": "{incumbent: strong}", "gates": "{g: {metric: regressed, at_most: 0}}"}
    routing = routed(pair(), **sections, routing="{by: kind, max_success_drop: 50%}")
    assert routes(routing) == {"easy": "cheap", "hard": "strong"}
    assert routing.mix.checks["g"].value == 0


def test_a_fixed_cost_is_paid_in_full():
    def with_rent(rent, **sections):
        cost = {"components": {"use": {"amount": "cost"}, "rent": {"fixed": "rent", "spread_over": 1000}}}
        return routed(pair(), cost=cost, candidates={"cheap": {"rent": rent}, "strong": {"rent": 100}}, **sections)

    assert with_rent(200).mix.metrics["cost_mean"].value == pytest.approx(0.325 + 0.2 + 0.1)
    assert "cheapest to send everything to strong" in with_rent(700).sentence
    assert with_rent(200, gates="{g: {metric: cps, at_most: 0.6}}").mix.verdict == "no-go"
    own_rule = {
        "metrics": "{spend: {mean: row_cost() * 1, direction: min}}",
        "gates": "{g: {metric: spend, at_most: 0.6}}",
    }
    assert with_rent(200, **own_rule).mix.verdict == "inconclusive"


def test_a_mix_that_fails_a_gate_is_not_written():
    results = pair().assign(latency=lambda frame: np.where(frame.candidate == "cheap", 9, 1))
    decision = decide(results, **POLICY, gates="{fast: {metric: latency_p95, at_most: 5}}")
    assert (decision.verdict, decision.advice.routing.mix.verdict, written(decision)) == ("go", "no-go", None)
    assert "The routed mix fails fast" in decision.advice.headline


def test_the_mix_is_held_to_the_replacement_rule():
    rule = "{max_success_drop: 3%, min_cps_saving: 70%}"
    checks = routed(pair(), decide="{incumbent: strong}", replacement=rule).mix.checks
    assert (checks["replacement.success"].status, checks["replacement.cps"].status) == ("pass", "fail")


def test_candidates_may_differ_in_trials_but_one_may_not_within_itself():
    results = pair(trials=2)
    is_repeat = results.duplicated(["candidate", "task"])
    assert routed(results[~(is_repeat & (results.candidate == "cheap"))]).passes
    assert not routed(results[~(is_repeat & (results.candidate == "cheap") & (results.task < 9))]).passes


def test_split_traffic_keeps_the_segments_in_proportion():
    results = pair(tasks=4000)
    results = results[(results.task // 4 % 5 == 0) == (results.candidate == "cheap")]
    routing = routed(results, data="{pairing: none}")
    assert routing.gains
    assert routing.mix.metrics["cost_mean"].value == pytest.approx(0.325, abs=0.03)


def test_rare_and_long_values_go_to_the_default_unnamed():
    routing = routed(pair(lambda task: "x" * 61 if task % 4 == 0 else f"rare{task}" if task < 8 else "easy"))
    assert routes(routing) == {"easy": "cheap", "(any other value)": "strong"}


def test_unpriced_and_barely_run_candidates_are_left_out():
    results = table(pair(), runs("free", TASKS, kind=kind, cost=0), runs("brief", 20, kind=kind, cost=0.01))
    routing = routed(results)
    assert routes(routing) == {"easy": "cheap", "hard": "strong"}
    assert [note.split(": ")[-1] for note in routing.notes] == ["free.", "brief."]


@pytest.mark.parametrize("by", ["passed", "cost", "candidate"])
def test_a_column_that_differs_between_candidates_is_an_error(by):
    message = refusal(pair(), **POLICY | {"routing": f"{{by: {by}}}"})
    assert f"p.yaml:5:11: `{by}` differs between candidates on task `0`" in message


@pytest.mark.parametrize(
    ("results", "sections", "why"),
    [
        (pair(tasks=20), {}, "share only 20 tasks"),
        (pair().drop(columns="cost"), {}, "the data has 0"),
        (pair(trials=2).assign(kind=["a", "b"] * 800), {}, "differs between the trials of task"),
        (pair(), {"gates": "{g: {never: \"kind = 'hard'\"}}"}, "every candidate breaks a gate on hard"),
        (pair(), {"gates": "{g: {never: \"kind = 'hard' and passed\"}}"}, "is -25 pts against strong"),
    ],
)
def test_without_a_routing_it_says_why(results, sections, why):
    decision = decide(results, **POLICY | sections)
    assert why in decision.advice.routing.sentence
    assert written(decision) is None


def test_routes_that_follow_noise_are_not_written():
    rng = np.random.default_rng(0)
    sides = (("cheap", 0.6, 0.1), ("strong", 0.7, 1.0))
    frames = (
        runs(name, 2000, kind=lambda task: f"v{task % 100}", cost=cost, passed=rng.random(2000) < chance)
        for name, chance, cost in sides
    )
    decision = decide(table(*frames), **POLICY, gates="{q: {metric: success_rate, at_least: 50%}}")
    assert decision.advice.routing.mix.checks["routing.success"].status == "fail"
    assert written(decision) is None


def test_a_drop_past_the_allowance_is_not_written_even_within_noise():
    """The one task that the cheap candidate fails is never among those that its own route was chosen on."""
    strong = runs("strong", 100, kind="any", cost=1.0)
    cheap = runs("cheap", 100, kind="any", cost=0.1, passed=lambda task: task > 0)
    decision = decide(table(strong, cheap), **POLICY | {"routing": "{by: kind, max_success_drop: 0.5%}"})
    check = decision.advice.routing.mix.checks["routing.success"]
    assert check.value == pytest.approx(-0.01) and check.high > -0.005
    assert (check.status, written(decision)) == ("fail", None)


def test_a_route_needs_room_for_luck():
    """The cheap one is 2 points worse as measured, give or take 2."""
    strong = runs("strong", TASKS, kind="any", cost=1.0, passed=lambda task: task % 10 > 0 or task < 80)
    cheap = runs("cheap", TASKS, kind="any", cost=0.1, passed=lambda task: task % 10 != 1)
    tight, wide = (routed(table(strong, cheap), routing=f"{{by: kind, max_success_drop: {drop}%}}") for drop in (3, 6))
    assert (routes(tight), routes(wide)) == ({"any": "strong"}, {"any": "cheap"})


def test_the_final_table_must_pass_too():
    """One task makes the slow candidate look cheap and also breaks the gate, so the held-out mix never meets it."""
    fast = runs("strong", TASKS, kind=lambda task: "rare" if task < 10 else "usual", cost=1.0, latency=1)
    slow = fast.assign(candidate="slow", latency=9, cost=np.where(fast.task == 0, 0.1, 1.01))
    slow.loc[slow.task.between(1, 9), "cost"] = 1.09
    slow.loc[slow.task == 0, "latency"] = 900
    routing = routed(table(fast, slow), gates="{g: {metric: latency_mean, at_most: 2, basis: observed}}")
    assert routes(routing)["rare"] == "slow"
    assert [routing.mix.checks[name].status for name in ("g", "routing.table")] == ["pass", "fail"]
