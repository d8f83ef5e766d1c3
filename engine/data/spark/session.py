"""Finds the caller's Spark session, or starts one for a URL and stops it afterwards."""

import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

from pyspark.sql import SparkSession

from engine.data.spark.database import FAILURES, guarded
from engine.errors import DataError

_LOCAL = re.compile(r"local(\[(\*|[1-9][0-9]*)(, *[0-9]+)?\])?")
_CLUSTER = re.compile(r"yarn|(spark|k8s|sc)://.+")
_QUIET = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
_THIS_MACHINE = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(4 * (os.cpu_count() or 1)),
}
# Translated SQL holds under any other setting.
_NEEDED = {"spark.sql.groupByOrdinal": "true", "spark.sql.orderByOrdinal": "true", "spark.sql.groupByAliases": "true"}
_PUSHDOWN = "org.apache.spark.sql.catalyst.optimizer.PushDownPredicates"
# On the layers of a policy's expressions, these take time and memory that grow far faster than the policy.
_PLAIN_PLANS = {
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.optimizer.excludedRules": _PUSHDOWN,
}


@contextmanager
def session_for(spark: object) -> Iterator[SparkSession]:
    """`spark` is a session, a URL, or None for the session that is running."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", r"PySpark does not yet fully support pandas|\[RETRIES_EXCEEDED")
        with guarded("start", "Check the URL, that the cluster is up, and that Java 17 or later is installed."):
            session = _connect(spark, stack) if isinstance(spark, str) else _given(spark)
            _check(session)
        yield session


@contextmanager
def plain_plans(session: SparkSession) -> Iterator[None]:
    """Turns off three optimisations for a while. They are the only settings touched, and no result depends on them."""
    before = {key: session.conf.get(key, None) for key in _PLAIN_PLANS}
    try:
        for key, value in _PLAIN_PLANS.items():
            session.conf.set(key, f"{before[key]},{value}" if value == _PUSHDOWN and before[key] else value)
        yield
    finally:
        with suppress(*FAILURES):
            for key, stated in before.items():
                session.conf.unset(key) if stated is None else session.conf.set(key, stated)


def _given(spark: object) -> SparkSession:
    session = SparkSession.getActiveSession() if spark is None else spark
    if session is None:
        raise DataError("A table is read on Spark. Say where that runs, with --spark URL or, in Python, spark=.")
    if type(session).__name__ != "SparkSession":
        raise DataError(f"spark must be a URL or a SparkSession, not a {type(session).__name__}.")
    return cast(SparkSession, session)  # Spark Connect's is of another class, with the same methods


def _check(session: SparkSession) -> None:
    if int(session.version.partition(".")[0]) < 4:
        raise DataError(f"This is Spark {session.version}, and the engine needs Spark 4.0 or later.")
    for key, value in _NEEDED.items():
        if str(session.conf.get(key, value)).lower() != value:
            raise DataError(f"The Spark session has turned off {key}. Set it to {value}, its default.")


def _connect(url: str, stack: ExitStack) -> SparkSession:
    # No message repeats the URL, which may hold a token.
    if not (_LOCAL.fullmatch(url) or _CLUSTER.fullmatch(url)):
        raise DataError("A Spark URL is local[*], spark://HOST:PORT, yarn, k8s://URL or, for Spark Connect, sc://HOST.")
    if url.startswith("sc://"):
        return _remote(url, stack)
    running = SparkSession.getActiveSession()
    if running and running.conf.get("spark.master", None) != url:
        raise DataError("This process already runs Spark at another URL. Pass that session as spark=, or stop it.")
    return running or _start(url, stack)


def _remote(url: str, stack: ExitStack) -> SparkSession:
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession as ConnectSession

    _default_variable("SPARK_CONNECT_MODE_ENABLED", "1", stack)  # pyspark.sql.functions goes by it
    if ConnectSession.getActiveSession():
        raise DataError("This process already has a Spark Connect session. Pass that as spark=, or stop it.")
    session = ConnectSession.builder.remote(url).create()
    stack.callback(session.stop)
    # By default it would wait ten minutes for a server that is not there.
    patient = session.client.get_retry_policies()
    session.client.set_retry_policies([DefaultPolicy(max_retries=3)])
    session.release_session_on_close = False
    session.version  # noqa: B018
    session.release_session_on_close = True
    session.client.set_retry_policies(patient)
    return cast(SparkSession, session)


def _start(url: str, stack: ExitStack) -> SparkSession:
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise DataError("Spark needs Java 17 or later. Install it, or point JAVA_HOME at it.")
    settings = {} if os.environ.get("ENGINE_DEBUG") else dict(_QUIET)
    if _LOCAL.fullmatch(url):
        # Spark would make its warehouse in the current folder.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="engine-"))
        settings |= {**_THIS_MACHINE, "spark.sql.warehouse.dir": scratch}
    # Unlike a setting made here, this gives way to the user's spark-defaults.conf. Spark's own default is 1g.
    _default_variable("SPARK_DRIVER_MEMORY", "3g", stack)
    with _output_discarded():
        session = SparkSession.builder.master(url).appName("engine").config(map=dict(settings)).getOrCreate()
    stack.callback(session.stop)
    return session


def _default_variable(name: str, value: str, stack: ExitStack) -> None:
    if name not in os.environ:
        os.environ[name] = value
        stack.callback(os.environ.pop, name, None)


@contextmanager
def _output_discarded() -> Iterator[None]:
    """Java inherits these streams for life, and would print failed tasks to them, rows and all."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in ((1,) if os.environ.get("ENGINE_DEBUG") else (1, 2))}
    nowhere = os.open(os.devnull, os.O_WRONLY)
    try:
        for stream in saved:
            os.dup2(nowhere, stream)
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)
        os.close(nowhere)
