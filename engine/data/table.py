"""The seam between results, wherever they live, and the code that measures them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from engine.policy.functions import Kind


@dataclass(frozen=True)
class Cell:
    """A column, or a dotted path into nested data, read as one kind of value."""

    column: str
    kind: Kind


@dataclass(frozen=True)
class Input:
    """One file or frame that was read."""

    name: str  # a relative path, never an absolute one
    stem: str  # what `file_name()` gives
    digest: Callable[[], str]

    @property
    def sha256(self) -> str:
        """Hashing runs beside the queries, and this waits for it: ask last."""
        return self.digest()


class Database(Protocol):
    """Runs SQL that is written in DuckDB's dialect."""

    def arrays(self, sql: str) -> dict[str, NDArray[Any]]:
        """The result by column. Numbers come as floats with NaN for NULL, text as objects with None."""

    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    def keep(self, name: str, sql: str) -> None:
        """Compute a query once and make it the table `name`, in place of any other of that name."""

    def put(self, name: str, columns: Mapping[str, NDArray[np.float64] | NDArray[np.int64] | Sequence[str]]) -> None:
        """Make a small lookup table. NaN becomes NULL."""


class Table(Protocol):
    """All the rows that a policy reads, as one relation."""

    @property
    def database(self) -> Database: ...

    @property
    def inputs(self) -> Sequence[Input]: ...

    @property
    def columns(self) -> Sequence[str]:
        """The columns' names, for suggestions."""

    @property
    def unfinished(self) -> Sequence[str]:
        """A sentence for each input that says of itself that it is incomplete. Any of them rules out `go`."""

    @property
    def rereads_quickly(self) -> bool:
        """Whether scanning the inputs again for each query is cheaper than keeping a copy of their rows."""

    def find(self, path: Sequence[str]) -> str | None:
        """The column that a name or dotted path means, whatever its letter case, in the form that `Cell` takes."""

    def select(self, cells: Mapping[str, Cell], *, careful: bool = False, numbered: bool = False) -> str:
        """A query with one row for each row of results.

        For each alias in `cells` it gives `<alias>` (trimmed VARCHAR, DOUBLE, BOOLEAN, or TIMESTAMP on the clock of
        the policy's time zone; NULL for a blank) and `<alias>_bad` (the cell's text if it is neither blank nor
        readable as that kind, else NULL). It also gives `input_index`, and with `numbered` also `row_index`, which
        rises through each input.

        The quick reading may call a cell bad that the `careful` one can read (`$0.25`, or text with spaces
        around it), and the value beside it then means nothing. It never misreads one that it does not call bad. The
        careful one may look at whole columns first, and raises DataError for those that are ambiguous.
        """

    def convert(self, text_sql: str, kind: Kind) -> str:
        """SQL that reads computed text as `kind`, and gives NULL where it cannot."""

    def place(self, input_index: int, row_index: int) -> str:
        """Where a user finds that row, such as `results.csv, row 52`."""

    def advice(self, cell: Cell, text: str) -> str:
        """Why a bad cell could not be read and what to do about it, without quoting it."""


def quoted(text: str) -> str:
    """`text` as a SQL literal."""
    return "'" + text.replace("'", "''").replace("\0", "\ufffd") + "'"
