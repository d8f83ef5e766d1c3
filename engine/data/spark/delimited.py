"""CSV and TSV. The header is found as it is for DuckDB, and the cluster splits the rows and checks each one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql

from engine.data.columns import headed, text_column
from engine.data.formats import headers
from engine.data.formats.delimited import UNCLOSED_QUOTE, Sheet, find_sheet, wrong_width
from engine.data.parts import Part
from engine.data.source import Source
from engine.data.spark.database import SparkDatabase
from engine.data.spark.files import FileSet
from engine.data.spark.lines import Lines, first_where, read_lines
from engine.data.spark.snapshots import Reading, publish
from engine.data.spellings import SPACES

# Room for the rows that the search for a header looks at, even if their cells run over several lines.
HEAD_LINES = 10 * headers.SAMPLE_ROWS


@dataclass(frozen=True)
class _Head(Source):
    """A file of which only the start is at hand."""

    start: Sequence[str]

    def lines(self) -> Iterator[str]:
        return (part for line in self.start for part in re.findall(r"[^\r]*\r(?!\n)|[\s\S]+", line + "\n"))


def read(files: FileSet, sources: Mapping[int, Source]) -> Iterator[Reading]:
    lines = read_lines(files, sources)
    groups: dict[Sheet, dict[int, Source]] = defaultdict(dict)
    for index, sheet in _sheets(lines.frame, sources):
        groups[sheet][index] = sources[index]
    for sheet, alike in groups.items():
        yield _read_alike(files.database, lines, sheet, alike)


def _sheets(frame: DataFrame, sources: Mapping[int, Source]) -> Iterator[tuple[int, Sheet]]:
    """A file that starts with the header of an earlier one needs no search of its own."""
    known: dict[str, Sheet] = {}
    for index, first_line in sorted(frame.where("number = 1").select("input_index", "line").collect()):
        if not (sheet := known.get(first_line)):
            start = frame.where(f"input_index = {index} AND number <= {HEAD_LINES}").select("number", "line").collect()
            source, head = sources[index], [line for _, line in sorted(start)]
            sheet = find_sheet(_Head(source.file, source.spec, source.database, source.beside, head))
            known |= {} if sheet.above else {first_line: sheet}
        yield index, sheet


def _read_alike(database: SparkDatabase, lines: Lines, sheet: Sheet, sources: Mapping[int, Source]) -> Reading:
    rows = lines.frame.where(sql.col("input_index").isin(list(sources)))
    counts = {index: lines.counts[index] for index in sources}
    is_broken = ~_is_whole(sheet.delimiter)
    if first_where(rows, is_broken):
        rows = database.stored(_joined(rows))
        counts = dict(map(tuple, rows.groupBy("input_index").count().collect()))
        if found := first_where(rows, is_broken):
            raise sources[found[0]].error(UNCLOSED_QUOTE, f"row {found[1]}")
    skipped = sheet.above + 1
    rows = rows.where(f"number > {skipped}").withColumn("cells", _cells(sheet.delimiter))
    _check_widths(rows, sheet.width, sources)
    filled = {index for (index,) in rows.where(_filled(sql.col("cells"))).select("input_index").distinct().collect()}
    for index in sorted(sources.keys() - filled):
        raise sources[index].no_rows()
    cells = [sql.get("cells", at).alias(f"c{at}") for at in range(sheet.width)]
    counts = {index: count - skipped for index, count in counts.items()}
    view = publish(database, rows.select("input_index", (sql.col("number") - skipped).alias("number"), *cells), counts)
    columns = [headed(text_column(name, f"c{at}", database, view), at) for at, name in enumerate(sheet.names)]
    part = Part(sources[min(sources)].name, list(sources), columns, lambda _: view, semicolons=sheet.semicolons)
    return Reading(part, counts, lambda nth: f"row {nth + skipped}", lines.digest)


def _check_widths(rows: DataFrame, width: int, sources: Mapping[int, Source]) -> None:
    """A row may be wholly empty, or have empty cells beyond the header."""
    size = sql.size("cells")
    is_short = (size < width) & _filled(sql.col("cells"))
    is_long = (size > width) & _filled(sql.slice("cells", width + 1, size))
    if found := first_where(rows, is_short | is_long, size):
        index, number, cells = found
        raise sources[index].error(wrong_width(cells, width), f"row {number}")


def _filled(cells: Column) -> Column:
    return sql.btrim(sql.array_join(cells, ""), sql.lit(SPACES)) != ""


def _cell_pattern(delimiter: str) -> str:
    """One cell and the delimiter after it."""
    mark = re.escape(delimiter)
    return rf'( *+"(?:[^"]++|"")*+" *+|(?! *")[^{mark}\r\n]*+){mark}'


def _closed(delimiter: str) -> Column:
    """The row without its line ending, and with a delimiter after every cell."""
    return sql.concat(sql.rtrim("line", sql.lit("\r")), sql.lit(delimiter))


def _is_whole(delimiter: str) -> Column:
    return _closed(delimiter).rlike(rf"\A(?:{_cell_pattern(delimiter)})*+\z")


def _cells(delimiter: str) -> Column:
    def unquoted(cell: Column) -> Column:
        bare = sql.trim(cell)
        inner = sql.replace(sql.substring(bare, 2, sql.length(bare) - 2), sql.lit('""'), sql.lit('"'))
        return sql.when(bare.startswith('"'), inner).otherwise(cell)

    quoted = sql.regexp_extract_all(_closed(delimiter), sql.lit(rf"\G{_cell_pattern(delimiter)}"), 1)
    plain = sql.split(sql.rtrim("line", sql.lit("\r")), re.escape(delimiter), -1)
    return sql.when(sql.col("line").contains('"'), sql.transform(quoted, unquoted)).otherwise(plain)


def _joined(lines: DataFrame) -> DataFrame:
    """Rows whose quoted cells run over several lines. A line starts a row if the quotes before it are all closed."""
    in_order = Window.partitionBy("input_index").orderBy("number").rowsBetween(Window.unboundedPreceding, 0)
    quotes = sql.length("line") - sql.length(sql.replace("line", sql.lit('"'), sql.lit("")))
    marked = lines.withColumn("starts", ((sql.sum(quotes).over(in_order) - quotes) % 2 == 0).cast("int"))
    rows = marked.withColumn("row", sql.sum("starts").over(in_order)).groupBy("input_index", "row")
    pieces = sql.sort_array(sql.collect_list(sql.struct("number", "line")))["line"]
    return rows.agg(sql.array_join(pieces, "\n").alias("line")).withColumnRenamed("row", "number")
