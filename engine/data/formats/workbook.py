"""Excel workbooks. Dates come as dates, and a formula as the value that was last saved for it."""

import errno
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any

import openpyxl

from engine.data.columns import folded
from engine.data.formats import headers, json_lines
from engine.data.source import Source, Staged
from engine.data.spellings import UNCALCULATED
from engine.errors import DataError
from engine.text import label, listing

LAST_ROW = 1_048_576  # of any sheet


def read(source: Source) -> Staged:
    source.check_signature(own=b"PK\x03\x04")
    try:
        with source.path.open("rb") as stream, warnings.catch_warnings(), ExitStack() as books:
            warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
            archive = zipfile.ZipFile(stream)
            source.check_expansion(sum(member.file_size for member in archive.infolist()))

            def book(*, values: bool) -> Any:
                opened = openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)
                return books.enter_context(closing(opened))

            sheet = _chosen(source, book(values=True).worksheets)
            return _stage(source, sheet, book(values=False)[sheet.title] if _awaits_calculation(archive) else None)
    except Exception as error:  # openpyxl raises whatever its parsers do
        if isinstance(error, DataError) or getattr(error, "errno", None) == errno.ENOSPC:
            raise
        raise source.error("the file is cut off, damaged or not a workbook. Save it again as .xlsx.") from None


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """A script that writes formulas leaves them empty or 0, and asks the spreadsheet to work them out on opening."""

    def holds(part: str, pattern: bytes) -> bool:
        with archive.open(part) as stream:
            block = b""
            while more := stream.read(1 << 20):
                if re.search(pattern, block := block[-32:] + more):
                    return True
        return False

    parts = archive.namelist()
    is_asked = "xl/workbook.xml" in parts and holds("xl/workbook.xml", rb'fullCalcOnLoad="(1|true)"')
    return is_asked and any(holds(part, rb"<f[ >]") for part in parts if part.startswith("xl/worksheets/"))


def _chosen(source: Source, sheets: list[Any]) -> Any:
    if wanted := source.spec.sheet:
        options = [sheet for sheet in sheets if folded(sheet.title) == folded(wanted)]
        problem = f"no sheet is named {label(wanted)}"
    else:
        options = sheets = [sheet for sheet in sheets if len(sheets) == 1 or any(_filled_rows(sheet))]
        problem = "the workbook has several sheets"
    if not sheets:
        raise source.no_rows()
    if len(options) != 1:
        titles = listing((label(sheet.title) for sheet in sheets), most=10, last="or")
        raise source.error(f"{problem}. Name one with data.sheet: {titles}.")
    return options[0]


def _rows(sheet: Any, formulas: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some writers state a size that leaves rows out
    if formulas is None:
        yield from sheet.iter_rows(values_only=True)
        return
    formulas.reset_dimensions()
    for values, cells in zip(sheet.iter_rows(values_only=True), formulas.iter_rows(), strict=True):
        yield [
            UNCALCULATED if cell.data_type == "f" and str(value) in ("None", "0") else value
            for value, cell in zip(values, cells, strict=True)
        ]


def _filled_rows(sheet: Any, formulas: Any = None) -> Iterator[tuple[int, dict[int, Any]]]:
    for number, row in enumerate(islice(_rows(sheet, formulas), LAST_ROW), 1):
        cells = {at: _plain(cell) for at, cell in enumerate(row) if cell is not None and str(cell).strip()}
        if cells:
            yield number, cells


def _plain(cell: Any) -> Any:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, date | time):
        return cell.isoformat()
    return cell.total_seconds() if isinstance(cell, timedelta) else cell


def _stage(source: Source, sheet: Any, formulas: Any) -> Staged:
    rows = _filled_rows(sheet, formulas)
    sample = list(islice(rows, headers.SAMPLE_ROWS))
    if not sample:
        raise source.no_rows()
    texts = [[str(cells.get(at, "")) for at in range(max(cells) + 1)] for _, cells in sample]
    at = headers.header_index(texts, headers.expected_names(source.spec))
    headers.check_title([(number, text) for (number, _), text in zip(sample, texts, strict=True)], at, source)
    names = headers.column_names(texts[at], max(map(len, texts[at:])), source)
    numbers = []

    def body() -> Iterator[dict[str, Any]]:
        for number, cells in chain(sample[at + 1 :], rows):
            numbers.append(number)
            yield {str(column): cell for column, cell in cells.items()}

    def place(nth: int) -> str:
        return f"sheet {label(title)}, row {numbers[nth - 1]}"

    title = sheet.title
    return json_lines.stage(source, body(), place, {str(column): name for column, name in enumerate(names)})
