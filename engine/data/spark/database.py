"""Spark behind the `Database` seam. Rows stay on the cluster, and nothing is left in the session afterwards."""

import logging
import os
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from py4j.protocol import Py4JError
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import BooleanType

from engine.data.spark.dialect import View, translate
from engine.errors import DataError

# A table of up to this many rows is held in one partition, which spares its queries their shuffles.
SMALL_ROWS = 100_000
_ERROR_LOGS = ("SQLQueryContextLogger", "DataFrameQueryContextLogger")
FAILURES = (PySparkException, Py4JError, ConnectionError)
_COMPUTE = "compute the policy on these results"
_ASK_SPARK = "Run again with ENGINE_DEBUG=1 for its own words, which may quote your data."
_ADVICE = {
    "OutOfMemoryError": "Give Spark more memory with spark.driver.memory and spark.executor.memory.",
    "StackOverflowError": "Simplify the policy's longest expression or pattern.",
    "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND": "An executor was lost or released. Run it again.",
    "FAILED_READ_FILE": "A file is cut off, damaged or out of the executors' reach.",
    "UNAVAILABLE": "The Spark Connect server does not answer. Check its URL.",
}


class SparkError(DataError):
    """Spark failed. Its own words are left out, since they quote rows and credentials."""

    def __init__(self, doing: str, advice: str, error: BaseException) -> None:
        words = str(error)
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        known = next((name for name in _ADVICE if name in words), None)
        name = known or (condition if condition and re.fullmatch(r"[\w.]+", condition) else type(error).__name__)
        details = f"\n{words}" if os.environ.get("ENGINE_DEBUG") else ""
        super().__init__(f"Spark could not {doing} ({name}). {_ADVICE.get(name, advice)}{details}")


@contextmanager
def guarded(doing: str, advice: str = _ASK_SPARK) -> Iterator[None]:
    def silence(record: logging.LogRecord) -> bool:
        return record.name not in _ERROR_LOGS and "py4j" not in record.pathname

    # PySpark logs each error with the values that caused it, and Py4J logs Ctrl-C as a traceback.
    logs = [*map(PySparkLogger.getLogger, _ERROR_LOGS), logging.getLogger()]
    for log in logs:
        log.addFilter(silence)
    try:
        yield
    except FAILURES as error:
        raise SparkError(doing, advice, error) from None
    finally:
        for log in logs:
            log.removeFilter(silence)


class SparkDatabase:
    def __init__(self, session: SparkSession) -> None:
        self.session = session
        self._prefix = f"engine_{uuid.uuid4().hex[:12]}"
        self._views: dict[str, View] = {}
        self._stored: list[DataFrame] = []

    def close(self) -> None:
        with suppress(*FAILURES):  # a session that has died holds nothing
            for view in self._views.values():
                self.session.catalog.dropTempView(view.name)
            for frame in self._stored:
                # `unpersist` does not reach a checkpoint. Spark Connect releases one when its frame is dropped.
                if "_jdf" in vars(frame):
                    frame._jdf.queryExecution().logical().rdd().unpersist(False)
        self._stored.clear()

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        with guarded(_COMPUTE):
            return [tuple(row) for row in self._frame(sql).collect()]

    def arrays(self, sql: str) -> dict[str, NDArray[Any]]:
        with guarded(_COMPUTE):
            table = self._frame(sql).toArrow()
        return {name: _array(column) for name, column in zip(table.column_names, table.columns, strict=True)}

    def keep(self, name: str, sql: str) -> None:
        with guarded(_COMPUTE):
            self.register(name, self.stored(self._frame(sql)))

    def put(self, name: str, columns: Mapping[str, NDArray[np.float64] | NDArray[np.int64] | Sequence[str]]) -> None:
        with guarded(_COMPUTE):
            self.register(name, self.lookup(columns))

    def lookup(self, columns: Mapping[str, Any]) -> DataFrame:
        """A small frame, made without Python workers, which a cluster may lack."""
        arrays = {
            name: pa.array(values, from_pandas=True)
            if isinstance(values, np.ndarray)
            else pa.array(values, pa.string())
            for name, values in columns.items()
        }
        return self.session.createDataFrame(pa.table(arrays)).hint("broadcast")

    def stored(self, frame: DataFrame) -> DataFrame:
        """Computes a frame once, onto the executors' disks. Unlike a cache, that also spares replanning it."""
        frame = frame.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)
        self._stored.append(frame)
        return frame.coalesce(1) if frame.count() <= SMALL_ROWS else frame

    def register(self, name: str, frame: DataFrame) -> None:
        """Makes a frame the table `name`. Its view has a name that cannot be one of the user's."""
        conditions = frozenset(field.name for field in frame.schema if isinstance(field.dataType, BooleanType))
        self._views[name] = View(f"{self._prefix}_{name}", conditions)
        frame.createOrReplaceTempView(self._views[name].name)

    def _frame(self, sql: str) -> DataFrame:
        return self.session.sql(translate(sql, self._views))


def _array(column: Any) -> NDArray[Any]:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    if any(test(column.type) for test in tests):
        return np.array(column.cast(pa.float64(), safe=False).to_numpy(), dtype=np.float64)
    return np.array(column.to_pylist(), dtype=object)
