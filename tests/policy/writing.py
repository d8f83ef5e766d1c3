"""Short ways to write a policy in a test."""

from pathlib import Path

import pytest

from engine.policy.loading import PolicyError, read_policy

ROOT = Path(__file__).parents[2]
PATH = Path("p.yaml")
BASE = {
    "data": "{files: [r.csv]}",
    "success": "{full: passed}",
    "gates": "{q: {metric: success_rate, at_least: 80%}}",
}
RICH = """\
title: May the vendor replace our model?
data:
  files: [results/*.csv]
  columns: {candidate: model, task: ticket, latency: latency_ms / 1000, time: null}
  derive:
    size: case when turns > 5 then 'long' else 'short' end
  where: split = 'test'
  same_for_all: [grader]
  timezone: Asia/Shanghai
candidates:
  ours: {price: 0, rent: 9000}
  gpt-4.1: {price: 2.5, rent: 0, label: Vendor API}
decide: {incumbent: ours, candidate: gpt-4.1}
success: {full: answered and not escalated, partial: answered, evidence: url is not null, truth: audit}
cost:
  currency: USD
  components:
    model: {amount: tokens * price / 1e6}
    handoff: {amount: 4.0, when: failed()}
    servers: {fixed: rent, spread_over: 1200000}
    bill: {total: 12}
metrics:
  critical: {metric: failure_rate, where: risk = 'critical'}
  drift: {change: success_rate, from: days_ago() >= 7, to: days_ago() < 7}
  stars: {mean: rating, direction: max, range: [1, 5], unit: stars}
  slowest: {quantile: 0.9, of: wait, direction: min}
  precision: {ratio: [tp, tp + fp], direction: max}
objectives: {success_rate: max, cps: min, latency_p95: min}
gates:
  safe: {never: breach, why: One is too many.}
  languages: {metric: success_rate, for_each: language, at_least: 80%, max_blank: 2%}
  fast: {metric: latency_p95, vs_incumbent: relative, at_most: 10%, severity: warn}
  steady: {metric: drift, at_least: -5%, basis: alarm}
replacement: {max_success_drop: 1%, min_cps_saving: 15%, stable_days: 14, min_tasks: 5000}
confidence: 90%
slices: [language]
routing: {by: difficulty, max_success_drop: 1%}
report: {metrics: [pass^3], failure_reason: error, example_columns: [question]}
"""


def text(**sections):
    """The smallest policy, one section a line, with these sections in place of or after its own. None drops one."""
    return "".join(f"{key}: {value}\n" for key, value in (BASE | sections).items() if value is not None)


def read(source, sets=()):
    return read_policy(source, PATH, sets).policy


def policy(**sections):
    return read(text(**sections))


def problems(source, sets=()):
    with pytest.raises(PolicyError) as refusal:
        read(source, sets)
    return [str(problem) for problem in refusal.value.problems]
