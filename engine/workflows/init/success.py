"""Finds what makes a run a success, or says that the columns do not tell."""

from collections.abc import Sequence

from engine.errors import EngineError
from engine.text import counted, label, listing
from engine.workflows.init import words
from engine.workflows.init.draft import Draft
from engine.workflows.init.survey import Column, Survey

_MOST_OUTCOMES = 6
_NEVER_SUCCESS = (*words.ERROR, *words.TRIAL, *words.MEASURES)


class UnknownSuccess(EngineError):
    """The columns do not say what success is. `options` are expressions that might."""

    def __init__(self, question: str, options: Sequence[str], hint: str = "") -> None:
        self.question, self.options = question, list(options)[:9]
        perhaps = f" It may be {listing((f'`{option}`' for option in self.options), 9, 'or')}." if options else ""
        super().__init__(f"{question} Say so with --success EXPRESSION.{perhaps} {hint}".strip())


def success_columns(survey: Survey) -> list[Column]:
    """The columns that are named for success or, with none, for a score that is only ever true or false."""
    named = survey.named(words.SUCCESS)
    return named or [column for column in survey.named(words.SCORE) if column in survey.conditions]


def propose_success(draft: Draft, survey: Survey) -> None:
    if draft.has("success.full"):
        return
    found = success_columns(survey)
    if len(found) == 1 and found[0] in survey.conditions:
        draft.propose("success.full", found[0].expression, "what makes a run a success")
        if blanks := survey.rows - survey.read(found[0], "condition").filled:
            draft.cautions.append(f"`{found[0].name}` is blank in {counted(blanks, 'row')}, which count as failures.")
        return
    plausible = [column for column in survey.conditions if column.word not in _NEVER_SUCCESS]
    options = [column.expression for column in sorted(plausible, key=lambda column: column not in found)]
    for column in survey.named((*words.SUCCESS, *words.OUTCOME)):
        options += [] if column in survey.conditions else _rules_on(column, survey)
    for column in survey.named(words.ERROR):
        options.append(f"not {column.expression}" if column in survey.conditions else f"{column.expression} is null")
    hint = "If each candidate has a column of its own, pass --wide." if len(survey.conditions) > 1 else ""
    raise UnknownSuccess("The columns do not tell what makes a run a success.", list(dict.fromkeys(options)), hint)


def _rules_on(column: Column, survey: Survey) -> list[str]:
    if (numbers := survey.read(column, "number")).is_clean:
        return [f"{column.expression} >= {numbers.high:g}"]
    values = survey.values(column, _MOST_OUTCOMES + 1)
    quoted = [value.replace("'", "''") for value in values if label(value) == value]
    return [f"{column.expression} = '{value}'" for value in quoted] if len(values) <= _MOST_OUTCOMES else []
