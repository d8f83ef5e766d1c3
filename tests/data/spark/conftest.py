"""One real local Spark for all these tests."""

import os
import shutil
import socket
from importlib.util import find_spec

import pytest

pytest.register_assert_rewrite("tests.data.spark.comparing")


@pytest.fixture(scope="session")
def needs_spark():
    if find_spec("pyspark") is None or not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        (pytest.fail if os.environ.get("ENGINE_SKIP_NO_TEST") else pytest.skip)(
            "Needs Java 17 or later, and: pip install '.[spark]'"
        )


@pytest.fixture(scope="session")
def connect_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def spark(needs_spark, connect_port, tmp_path_factory):
    """A session whose settings are far from the defaults, since the engine may not lean on them."""
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.driver.memory": "2g",
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(connect_port),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.shuffle.partitions": "1",
        # Compiling and replanning cost more than they save on so few rows. The command's test leaves them on.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.session.timeZone": "America/Sao_Paulo",
        "spark.sql.files.ignoreCorruptFiles": "true",
        "spark.sql.parser.escapedStringLiterals": "true",
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()
