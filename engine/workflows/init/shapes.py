"""Tables that are not one row a run: a column for each candidate, or a leaderboard."""

import re

from engine.errors import EngineError
from engine.text import label
from engine.workflows.init import words
from engine.workflows.init.draft import Draft
from engine.workflows.init.identities import joined
from engine.workflows.init.success import UnknownSuccess, success_columns
from engine.workflows.init.survey import Column, Survey

_TASKS = (*words.TASK_ID, *words.ROW_ID, *words.TASK_TEXT)


def looks_wide(survey: Survey) -> bool:
    """Only when every true-or-false column is named like a model, since they could as well be several graders."""
    models = [column for column in survey.conditions if re.fullmatch(words.MODEL_NAME, column.name)]
    return 1 < len(models) == len(survey.conditions) and not survey.named(words.CANDIDATE)


def propose_wide(draft: Draft, survey: Survey) -> None:
    describing = survey.named((*_TASKS, *words.TRIAL))
    candidates = [column for column in survey.conditions if column not in describing]
    if not candidates:
        raise EngineError(
            "No column holds only true and false. Name the columns that are no candidates, as in "
            "--set 'data.wide={keep: [task], values: score}' --success 'score >= 0.8'."
        )
    keep = dict.fromkeys(column.path[0] for column in survey.columns if column not in candidates)
    draft.propose("data.wide.keep", list(keep), "every other column is a candidate")
    draft.propose("data.wide.values", "passed")


def looks_like_summary(survey: Survey) -> bool:
    """About one row a candidate, with rates in it and no task."""
    names = survey.named(words.CANDIDATE)[:1]
    if not names or survey.named((*words.TASK_ID, *words.TASK_TEXT)) or survey.distinct(names) < 0.8 * survey.rows:
        return False
    return not any(column in survey.conditions for column in success_columns(survey))


def propose_summary(draft: Draft, survey: Survey, success: str | None) -> None:
    draft.propose("data.columns.candidate", _unique_name(draft, survey), "one row a candidate")
    if not draft.has("data.summary.success_rate"):
        _propose_rate(draft, survey, success)
    tasks = _number(survey, words.TASK_COUNT)
    if tasks:
        draft.propose("data.summary.tasks", tasks.expression, "gives the rate its interval")
    elif not draft.has("data.summary.tasks"):
        draft.cautions.append("Nothing gives the number of tasks, so nothing can be proven. Set data.summary.tasks.")
    if cost := _number(survey, words.MEAN_COST):
        draft.propose("data.summary.cost_mean", cost.expression, "0 means unknown")
    elif tasks and (cost := _number(survey, words.TOTAL_COST)):
        draft.propose("data.summary.cost_mean", f"{cost.expression} / {tasks.expression}", "0 means unknown")
    if latency := _number(survey, words.MEAN_LATENCY):
        draft.propose("data.summary.latency_mean", latency.expression, "seconds")


def _propose_rate(draft: Draft, survey: Survey, success: str | None) -> None:
    rates = [column for column in survey.columns if re.fullmatch(words.RATE, column.word)]
    if not success and len(rates) != 1:
        question = "This looks like a leaderboard, and its columns do not tell which is the success rate."
        raise UnknownSuccess(question, [column.expression for column in rates])
    column = survey.by_expression(success) if success else rates[0]
    expression = column.expression if column else success
    if column and survey.read(column, "number").high > 1:
        expression = f"{expression} / 100"
        draft.cautions.append(f"`{column.name}` goes above 1, so it is taken as a percentage.")
    draft.propose("data.summary.success_rate", expression)


def _number(survey: Survey, names: tuple[str, ...]) -> Column | None:
    return next((column for column in survey.named(names) if survey.read(column, "number").is_clean), None)


def _unique_name(draft: Draft, survey: Survey) -> str:
    name = survey.named(words.CANDIDATE)[0]
    if survey.distinct([name]) == survey.rows or draft.has("data.columns.candidate"):
        return name.expression
    others = (column for column in survey.columns if survey.distinct([name, column]) == survey.rows)
    texts = [other for other in others if survey.is_full(other) and not survey.read(other, "number").is_clean]
    if not texts:
        raise EngineError(
            f"This looks like a leaderboard, but two rows have one `{label(name.name)}`. Remove one, or name the "
            "candidate with --set data.columns.candidate=EXPRESSION."
        )
    other = min(texts, key=lambda column: survey.distinct([column]))
    draft.cautions.append(f"Two rows have one `{name.name}`, so `{other.name}` is part of each name.")
    return joined([name, other])
