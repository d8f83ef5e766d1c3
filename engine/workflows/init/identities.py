"""Proposes the roles that say who ran what. Whatever it has to assume goes into the cautions."""

from collections.abc import Sequence

from engine.errors import EngineError
from engine.text import label
from engine.workflows.init import words
from engine.workflows.init.draft import Draft
from engine.workflows.init.survey import Column, Survey

_MOST_VARIANTS = 20
_NEARLY_ALL = 0.9


def joined(columns: Sequence[Column]) -> str:
    """An expression that names a candidate by several columns."""
    return " || ' / ' || ".join(column.expression for column in columns)


class Identities:
    """Who ran what: the candidate, the task, and the trial."""

    def __init__(self, draft: Draft, survey: Survey) -> None:
        self._draft = draft
        self._survey = survey
        self._stated = draft.data_spec().columns.stated()

    def propose(self) -> None:
        candidate = self._pick("candidate", self._candidate())
        task = self._pick("task", self._task(candidate))
        is_known = not any(
            role in self._stated and not found for role, found in (("candidate", candidate), ("task", task))
        )
        if task and "candidate" not in self._stated:
            candidate += self._variants(candidate, task)
            candidate += self._unnamed_variant([*candidate, *task])
        by_file = "candidate" not in self._stated and self._files_differ(candidate, task)
        name = " || ' / ' || ".join(filter(None, [joined(candidate), "file_name()" * by_file]))
        self._draft.propose("data.columns.candidate", name, "who ran" if candidate else "no column names a model")
        if task:
            self._draft.propose("data.columns.task", task[0].expression, "on what; rows that share it are trials")
        elif "task" not in self._stated:
            self._without_task()
        if task and is_known:
            self._trial([*candidate, *task], by_file)
            self._cluster(task[0])

    def _pick(self, role: str, proposed: list[Column]) -> list[Column]:
        if role not in self._stated:
            return proposed
        stated = self._survey.by_expression(self._stated[role])
        return [stated] if stated else []

    def _candidate(self) -> list[Column]:
        # `system` or `config` may hold a whole prompt, which must not become a name on a page.
        named = self._survey.named(words.CANDIDATE)
        return [column for column in named if column.word in words.CANDIDATE[:4] or self._holds_names(column)][:1]

    def _holds_names(self, column: Column) -> bool:
        values = self._survey.values(column, _MOST_VARIANTS)
        return self._survey.is_full(column) and all(label(value) == value for value in values)

    def _task(self, candidate: list[Column]) -> list[Column]:
        survey = self._survey
        if named := survey.named(words.TASK_ID):
            return named[:1]
        loose = [column for column in survey.named((*words.ROW_ID, *words.TASK_TEXT)) if survey.is_full(column)]
        # An id that no two rows share is the row's own, if the questions repeat.
        repeating = [column for column in loose if _MOST_VARIANTS < survey.distinct([column]) < survey.rows]
        return [column for column in repeating or loose if column not in candidate][:1]

    def _variants(self, candidate: list[Column], task: list[Column]) -> list[Column]:
        survey = self._survey
        extra: list[Column] = []
        for column in survey.named(words.VARIANT):
            key = [*candidate, *extra, *task]
            if column in key or survey.distinct([column]) > _MOST_VARIANTS:
                continue
            if survey.distinct([*key, column]) > survey.distinct(key):
                if self._holds_names(column):
                    extra.append(column)
                else:
                    self._draft.cautions.append(
                        f"Runs of one task differ in `{column.name}`, and are pooled as trials. If it tells candidates "
                        "apart, make it part of data.columns.candidate."
                    )
        return extra

    def _unnamed_variant(self, key: list[Column]) -> list[Column]:
        """A column of words, by any name, under each of whose values nearly every task was run."""
        survey = self._survey
        trial = survey.named((*words.TRIAL, *words.ATTEMPT))[:1]
        runs = survey.distinct([*key, *trial], by_file=True)
        for column in survey.columns if runs < survey.rows else ():
            count = survey.distinct([column])
            if column in survey.conditions or column.word in words.OUTCOME or not 1 < count <= _MOST_VARIANTS:
                continue
            is_crossed = survey.distinct([*key, *trial, column], by_file=True) >= _NEARLY_ALL * runs * count
            if is_crossed and self._holds_names(column) and not survey.read(column, "number").is_clean:
                self._draft.cautions.append(f"Tasks were run once for each `{column.name}`, so it names candidates.")
                return [column]
        return []

    def _files_differ(self, candidate: list[Column], task: list[Column]) -> bool:
        """Whether the file is part of the candidate: none is named, or two files hold the same runs."""
        survey = self._survey
        if not candidate:
            if survey.file_count > 1:
                self._draft.cautions.append("No column names the model, so each file is taken as one candidate.")
            return True
        key = [*candidate, *task, *survey.named(words.TRIAL)[:1]]
        if task and survey.file_count > 1 and survey.distinct(key, by_file=True) > survey.distinct(key):
            self._draft.cautions.append(
                "Several files hold the same candidate on the same tasks, so each is judged apart. If they are repeats "
                "of one evaluation, take file_name() out of the candidate and make it the trial."
            )
            return True
        return False

    def _without_task(self) -> None:
        self._draft.propose("data.columns.task", "row_id()", "no column names the task")
        self._draft.propose("data.pairing", "none", "so candidates are compared unpaired")
        self._draft.cautions.append(
            "No column names the task, so each row counts as a task of its own. If tasks were run more than once, "
            "that overstates the evidence: name the column in data.columns.task."
        )

    def _trial(self, key: list[Column], by_file: bool) -> None:
        survey = self._survey
        if self._stated.keys() & {"trial", "attempt"} or survey.distinct(key, by_file=by_file) == survey.rows:
            return
        for column in survey.named(words.TRIAL):
            if survey.is_full(column) and survey.distinct([*key, column], by_file=by_file) == survey.rows:
                self._draft.propose("data.columns.trial", column.expression)
                return
        if attempts := survey.named(words.ATTEMPT):
            # Either reading can flatter a candidate, so the user has to choose.
            raise EngineError(
                f"The columns do not tell whether `{label(attempts[0].name)}` counts retries, of which the last is the "
                f"outcome, or independent trials. Pass --set data.columns.attempt={attempts[0].expression} for the "
                f"first, or --set data.columns.trial={attempts[0].expression} for the second."
            )
        self._draft.cautions.append(
            "Some tasks have several rows for one candidate, which are taken as repeated trials. If they are different "
            "tasks or duplicates, mend data.columns.task or the file."
        )

    def _cluster(self, task: Column) -> None:
        survey = self._survey
        for column in survey.named(words.CLUSTER):
            if survey.is_full(column) and 1 < survey.distinct([column]) < survey.distinct([task]):
                if survey.distinct([task, column]) == survey.distinct([task]):
                    self._draft.propose("data.columns.cluster", column.expression, "its tasks are not independent")
                return
