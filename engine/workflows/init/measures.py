"""Proposes the roles that say what a run took."""

from engine.text import counted
from engine.workflows.init import words
from engine.workflows.init.draft import Draft
from engine.workflows.init.survey import Column, Reading, Survey


def propose_measures(draft: Draft, survey: Survey) -> None:
    """Time, cost, latency and the counts. A column that cannot be read as its role is left out, and that is said."""
    for role, usual in words.MEASURES.items():
        if not draft.has(f"data.columns.{role}"):
            _propose_measure(draft, survey, role, usual)
    if not draft.has("data.columns.time"):
        for column in survey.named(words.TIME):
            if _is_usable(draft, "time", column, survey.read(column, "time"), survey.rows):
                draft.propose("data.columns.time", column.expression, "in UTC, unless it carries a zone")
                break
    # A role takes the column of its name unless the policy says not.
    for role in (*words.MEASURES, "time"):
        if survey.by_expression(role):
            draft.propose(f"data.columns.{role}", None, f"the column of this name cannot be read as the {role}")


def _propose_measure(draft: Draft, survey: Survey, role: str, usual: dict[str, str]) -> None:
    halves = ([*survey.named([one])[:1], *survey.named([other])[:1]] for one, other in words.HALVES.get(role, ()))
    for columns in [*([column] for column in survey.named(list(usual))), *(pair for pair in halves if len(pair) == 2)]:
        if not all(_is_usable(draft, role, each, survey.read(each, "number"), survey.rows) for each in columns):
            continue
        word = columns[0].word
        expression = " + ".join(column.expression for column in columns) + usual.get(word, "")
        draft.propose(f"data.columns.{role}", expression, {"latency": "seconds", "cost": "of one run"}.get(role, ""))
        if role == "latency" and word in words.WITHOUT_UNIT:
            draft.cautions.append(f"`{columns[0].name}` is taken as seconds. If it is milliseconds, add `/ 1000`.")
        if role == "cost" and (currency := words.CURRENCIES.get(word.rpartition("_")[2])):
            draft.propose("cost.currency", currency)
        return


def _is_usable(draft: Draft, role: str, column: Column, reading: Reading, rows: int) -> bool:
    name = f"`{column.name}`"
    if reading.problem:
        draft.cautions.append(f"{name} is not used as the {role}. {reading.problem}")
    elif reading.bad:
        draft.cautions.append(
            f"{name} is not used as the {role}: {counted(reading.bad, 'cell')} cannot be read as one."
        )
    elif reading.low < 0:
        draft.cautions.append(f"{name} is not used as the {role}, since it has negative values.")
    elif 0 < reading.filled < rows:
        blanks = counted(rows - reading.filled, "row")
        draft.cautions.append(f"{name} is blank in {blanks}, so figures that need the {role} may have no value.")
    elif role == "latency" and reading.low == 0 < reading.high:
        draft.cautions.append(f"{name} is 0 in some rows. If those runs failed, they make the latency look better.")
    return reading.is_clean and reading.low >= 0
