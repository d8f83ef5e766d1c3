"""What people usually call their columns, likeliest first, as `Column.word` spells them."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


CANDIDATE = _words(
    "candidate model model_name model_id agent agent_name system llm variant release version provider config 模型 候选"
)
# Rows that differ in one of these are different candidates, not repeated trials.
VARIANT = (*CANDIDATE, *_words("prompt_version prompt_name prompt_template template prompt temperature effort method"))
TASK_ID = _words(
    "task task_id task_name instance_id item_id sample_id example_id case_id test_id test_case test_case_id problem_id "
    "question_id qid doc_id ticket_id query_id prompt_id test_name test case problem 任务 题号 题目编号"
)
# These may number the rows rather than the tasks.
ROW_ID = _words("id idx index uid 编号 序号")
TASK_TEXT = _words("question query input prompt 题目 问题")
CLUSTER = _words("cluster cluster_id question_id doc_id document_id conversation_id session_id user_id")
TRIAL = _words("trial trial_id epoch repeat repetition rep run run_id seed sample 轮次")
ATTEMPT = _words("attempt attempt_number try")
TIME = _words("time timestamp started_at start_time created_at opened_at datetime date ts 时间 日期")

SUCCESS = _words(
    "passed pass success succeeded successful correct is_correct is_success is_passed ok resolved solved "
    "通过 是否通过 正确 是否正确 成功 是否成功"
)
# Taken for success only when they hold nothing but true and false. Not `status`, where 0 may be the good one.
SCORE = _words("exact_match acc accuracy score reward result outcome grade verdict 得分 结果")
OUTCOME = (*SCORE, "status")
ERROR = _words("error error_code error_type error_message error_msg exception failed is_error")

# A role's usual names, each with what it takes to get the role's unit from it.
WITHOUT_UNIT = _words("latency end_to_end_latency e2e_latency duration elapsed response_time wall_time 耗时 延迟")
_TIMES = (*WITHOUT_UNIT, "time")
MEASURES = {
    "cost": {
        **dict.fromkeys(
            _words("cost cost_usd total_cost total_cost_usd usd spend cost_eur 成本 费用 成本_元 费用_元"), ""
        ),
        "cost_cents": " / 100",
    },
    "latency": {
        **{f"{word}_{unit}": "" for word in _TIMES for unit in ("s", "sec", "secs", "seconds", "秒")},
        **{f"{word}_{unit}": " / 1000" for word in _TIMES for unit in ("ms", "millis", "毫秒")},
        **dict.fromkeys(("seconds", *WITHOUT_UNIT), ""),
    },
    "tokens": dict.fromkeys(_words("tokens total_tokens number_total_tokens num_tokens n_tokens"), ""),
    "steps": dict.fromkeys(_words("steps num_steps n_steps step_count"), ""),
    "tool_calls": dict.fromkeys(_words("tool_calls num_tool_calls n_tool_calls tool_call_count"), ""),
    "retries": dict.fromkeys(_words("retries num_retries n_retries retry_count"), ""),
}
# Failing those, pairs that add up to the role.
HALVES = {
    "cost": (("input_cost", "output_cost"), ("prompt_cost", "completion_cost")),
    "tokens": (("input_tokens", "output_tokens"), ("prompt_tokens", "completion_tokens"), ("tokens_in", "tokens_out")),
}
CURRENCIES = {"usd": "USD", "eur": "EUR", "元": "CNY"}

# In a leaderboard.
RATE = r"(success|pass|solve|resolved?)_rate(_\d+)?|pass_(at_)?\d+|accuracy|acc|score|resolved|准确率|通过率"
TASK_COUNT = _words("tasks n n_tasks num_tasks test_cases total_tests samples n_samples num_samples questions")
MEAN_COST = _words("cost_mean mean_cost avg_cost cost_per_task cost_per_run cost_per_case")
TOTAL_COST = _words("total_cost cost_total total_cost_usd")
MEAN_LATENCY = _words("latency_mean mean_latency_s avg_latency_s seconds_per_case seconds_per_task")

# A header that names a model, as in a table with a column for each.
MODEL_NAME = r"(?i)[\w.-]+/[\w.:-]+|.*(gpt|claude|gemini|llama|mistral|mixtral|qwen|deepseek|gemma|grok)[-_ ]?.*"
