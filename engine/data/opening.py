"""Opens a policy's results as one `Table`, and cleans up after it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from engine.data.cells import Convention
from engine.data.database import DuckDatabase
from engine.data.digests import Hasher
from engine.data.loading import Loader
from engine.data.spark import Cluster, is_uri, open_on_spark
from engine.data.table import Input, Table, quoted
from engine.data.union import UnionTable
from engine.data.wide import lengthened
from engine.errors import DataError
from engine.policy.data_spec import DataSpec
from engine.text import label, printable


@contextmanager
def open_table(spec: DataSpec, folder: Path, data: object = None, cluster: Cluster | None = None) -> Iterator[Table]:
    """`folder` holds the policy. `data` is a frame, a path or paths to read in place of `spec.files`."""
    try:
        if cluster and cluster.is_wanted(data):
            with open_on_spark(spec, folder, data, cluster) as on_spark:
                yield on_spark
            return
        with (
            tempfile.TemporaryDirectory(prefix="engine-") as scratch,
            closing(Hasher()) as hasher,
            closing(DuckDatabase(Path(scratch).resolve())) as database,
        ):
            stated = _stated(spec, database)
            patterns = spec.files if data is None else as_paths(data)
            if patterns is None:
                loader, table = None, _frame_table(spec, data, database, hasher, stated)
            elif any(map(is_uri, patterns)):
                raise DataError("Only Spark reads a URI. Pass it with --data and --spark URL, or download the file.")
            elif patterns:
                loader = Loader(spec, folder, database, hasher, given=data is not None)
                table = loader.table(patterns, stated)
            else:
                raise DataError("There are no results to read. Name them under data.files, or pass them with --data.")
            if spec.wide:
                table = replace(table, parts=[lengthened(part, spec.wide, stated) for part in table.parts])
            yield table
            hasher.finish()
            if loader:
                loader.check_unchanged()
    except MemoryError:
        raise DataError("Memory ran out. Save large JSON documents and workbooks as Parquet or CSV.") from None
    except OSError as error:
        name = printable(Path(os.fsdecode(error.filename)).name) if error.filename else "The results"
        raise DataError(f"{name} could not be read: {error.strerror or type(error).__name__}.") from None


def as_paths(data: object) -> list[str] | None:
    several = isinstance(data, list | tuple | set | Iterator) and not hasattr(data, "__arrow_c_stream__")
    items: list[Any] = list(cast(Iterable[Any], data)) if several else [data]
    return [os.fsdecode(item) for item in items] if all(isinstance(i, str | os.PathLike) for i in items) else None


def _stated(spec: DataSpec, database: DuckDatabase) -> Convention:
    if spec.time_format:
        try:
            database.run(f"SELECT try_strptime('', {quoted(spec.time_format)})")
        except DataError:
            raise DataError(
                f"data.time_format {label(spec.time_format)} is not made of strptime codes, such as '%d/%m/%Y %H:%M'."
            ) from None
    return Convention(spec.timezone, spec.time_format, spec.decimal)


def _frame_table(
    spec: DataSpec, frame: object, database: DuckDatabase, hasher: Hasher, stated: Convention
) -> UnionTable:
    from engine.data import frames  # pyarrow is slow to import

    if spec.format:
        raise DataError(f"data.format: {spec.format} reads that harness's files. Give their paths in place of a frame.")
    table = frames.as_arrow(frame)
    part = frames.part(table, database)
    database.confine([])
    source = Input(frames.NAME, frames.NAME, hasher.start(frames.content(table)))
    return UnionTable(database, [source], [], [part], {0: lambda nth: f"position {nth - 1}"}, stated)
