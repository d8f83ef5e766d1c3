"""A part is the rows of all the inputs that one scan can read. A table is a union of parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from engine.data.cells import is_filled
from engine.data.columns import Column, matches
from engine.errors import DataError
from engine.text import label


@dataclass(frozen=True)
class Part:
    name: str  # of its first input, for messages
    inputs: Sequence[int]
    columns: Sequence[Column]
    # What to select from. It has `input_index` and, if asked to be numbered, `row_index`, which counts through the
    # whole part from 1.
    relation: Callable[[bool], str]
    may_have_empty_rows: bool = True
    semicolons: bool = False
    columnar_rows: int = 0  # its rows if they are stored by column, so that a scan parses nothing
    _found: dict[str, tuple[str, Column] | None] = field(default_factory=dict, init=False)

    @property
    def where_filled(self) -> str:
        """The clause that skips wholly empty rows, if there may be any. It costs a look at every column."""
        if not self.may_have_empty_rows:
            return ""
        return f" WHERE CASE {' '.join(f'WHEN {is_filled(column)} THEN TRUE' for column in self.columns)} END"

    def find(self, path: str) -> tuple[str, Column] | None:
        """The column at a dotted path, with the spelling that it has here."""
        if path not in self._found:
            found = matches(self.columns, path)
            if len(found) > 1:
                raise DataError(
                    f"{self.name} has {len(found)} columns named {label(found[0][0])} (letter case aside), and the "
                    "policy could mean either. Rename or remove one."
                )
            self._found[path] = found[0] if found else None
        return self._found[path]


def numbered_view(view: str) -> Callable[[bool], str]:
    return lambda numbered: f"(SELECT *, row_number() OVER () AS row_index FROM {view})" if numbered else view
