"""Synthetic runs, and each metric's definition in plain pandas."""

import re
from math import comb

import numpy as np
import pandas as pd

ROLES = ("cost", "latency", "tokens", "steps", "tool_calls", "retries")
SUCCESS = "{full: passed, partial: answered, evidence: url is not null, truth: audit}"
CUSTOM = {
    "score": {"mean": "x", "direction": "max"},
    "high": {"rate": "x > 0", "direction": "max"},
    "lows": {"count": "x < 0", "direction": "min"},
    "third": {"quantile": 0.333, "of": "x", "direction": "max"},
    "pace": {"ratio": ["tokens", "latency"], "direction": "max"},
    "steady": {"agreement": "answer", "direction": "max"},
    "english": {"metric": "cps", "where": "lang = 'EN'"},
    "gain": {"change": "success_rate", "from": "x < 0", "to": "x >= 0"},
    "growth": {"change": "latency_p50", "from": "lang = 'en'", "to": "lang = 'zh'", "relative": True},
}
BUILT_IN = [
    *("success_rate", "partial_rate", "failure_rate", "failures", "tasks", "pass@2", "pass^2", "consistency", "cps"),
    *("first_pass_rate", "retry_rate", "evidence_rate", "verified_success_rate", "cost_total"),
    *("judge_false_pass_rate", "judge_false_passes", "corrected_success_rate"),
    *(f"{role}_{summary}" for role in ROLES for summary in ("mean", "p7")),
    *("latency_p50", "latency_p95", "cost_p99"),
]


def random_runs(seed, candidates="AB", tasks=60, trials=(2, 5), days=3, languages=("en", "zh")):
    rng = np.random.default_rng(seed)
    keys = [
        (name, task, trial) for name in candidates for task in range(tasks) for trial in range(rng.integers(*trials))
    ]
    frame = pd.DataFrame(keys, columns=["candidate", "task", "trial"])
    size = len(frame)
    right = rng.random(size) < rng.beta(2, 1, tasks)[frame.task]
    return frame.assign(
        passed=pd.Series(right | (rng.random(size) < 0.2), dtype="boolean").mask(rng.random(size) < 0.05),
        audit=pd.Series(right, dtype="boolean").mask(rng.random(size) < 0.5),
        answered=pd.Series(rng.random(size) < 0.5, dtype="boolean").mask(rng.random(size) < 0.1),
        url=rng.choice(np.array(["u", "v", None]), size),
        answer=rng.choice(["p", "q"], size, p=[0.8, 0.2]),
        lang=rng.choice(languages, tasks)[frame.task],
        doc=frame.task // 3,
        time=pd.Timestamp("2026-03-01") + pd.to_timedelta(frame.task % days * 24 + rng.integers(24, size=size), "h"),
        x=rng.normal(size=size).round(2),
        **{role: rng.lognormal(size=size) for role in ROLES[:3]},
        **{role: rng.poisson(0.7, size) for role in ROLES[3:]},
    )


def figure(name, runs, weight="task"):
    """One candidate's metric."""

    def mean(values):
        values = values.astype(float)
        return values.mean() if weight == "row" else values.groupby(runs.task).mean().mean()

    def on(rows, metric):
        return figure(metric, runs[rows], weight)

    won = runs.passed.fillna(False).astype(bool)
    partly = (~runs.passed & runs.answered).fillna(False).astype(bool)
    failed, wrong, audited = ~won & ~partly, ~runs.audit.fillna(True), runs.audit.notna()
    tries = list(zip(won.groupby(runs.task).size(), won.groupby(runs.task).sum(), strict=True))
    if match := re.fullmatch(rf"({'|'.join(ROLES)})_(?:mean|p(\d+))", name):
        return np.quantile(runs[match[1]], int(match[2]) / 100) if match[2] else mean(runs[match[1]])
    return {
        "success_rate": lambda: mean(won),
        "partial_rate": lambda: mean(partly),
        "failure_rate": lambda: mean(failed),
        "failures": failed.sum,
        "tasks": runs.task.nunique,
        "pass@2": lambda: np.mean([1 - comb(n - wins, 2) / comb(n, 2) for n, wins in tries]),
        "pass^2": lambda: np.mean([comb(wins, 2) / comb(n, 2) for n, wins in tries]),
        "consistency": lambda: ((2 * won + partly).groupby(runs.task).nunique() == 1).mean(),
        "first_pass_rate": lambda: mean(won & (runs.retries == 0)),
        "retry_rate": lambda: mean(runs.retries > 0),
        "evidence_rate": lambda: mean(runs.url.notna()),
        "verified_success_rate": lambda: mean(won & runs.url.notna()),
        "judge_false_pass_rate": lambda: on(wrong, "success_rate"),
        "judge_false_passes": (won & wrong).sum,
        "judge_error": lambda: mean(won.astype(int) - runs.audit.astype(int)),
        "corrected_success_rate": lambda: mean(won) - on(audited, "judge_error"),
        "cps": lambda: mean(runs.cost) / mean(won),
        "cost_total": runs.cost.sum,
        "score": lambda: mean(runs.x),
        "high": lambda: mean(runs.x > 0),
        "lows": (runs.x < 0).sum,
        "third": lambda: np.quantile(runs.x, 0.333),
        "pace": lambda: mean(runs.tokens) / mean(runs.latency),
        "steady": lambda: (runs.groupby("task").answer.nunique() == 1).mean(),
        "english": lambda: on(runs.lang == "en", "cps"),
        "gain": lambda: on(runs.x >= 0, "success_rate") - on(runs.x < 0, "success_rate"),
        "growth": lambda: on(runs.lang == "zh", "latency_p50") / on(runs.lang == "en", "latency_p50") - 1,
    }[name]()
