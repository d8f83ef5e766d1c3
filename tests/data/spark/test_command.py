"""`engine decide --spark`, in a process of its own, since it starts and stops its own Java."""

import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq

POLICY = "data: {}\nsuccess: {full: passed}\ngates: {good: {metric: success_rate, at_least: 50%}}\n"


def test_a_table_from_the_command_line(needs_spark, empty_folder):
    def engine(*arguments):
        command = [sys.executable, "-c", "from engine.cli import main; main()", *arguments]
        quick_java = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
        return subprocess.run(command, capture_output=True, text=True, env=os.environ | quick_java, check=False)

    (empty_folder / "policy.yaml").write_text(POLICY)
    pq.write_table(pa.table({"candidate": ["x"] * 40, "task": range(40), "passed": [True] * 40}), "logs.parquet")
    table = f"parquet.`{empty_folder}/logs.parquet`"

    decided = engine("decide", "policy.yaml", "--spark", "local[1]", "--table", table, "--format", "json")
    assert (decided.returncode, decided.stderr) == (0, "")
    decision = json.loads(decided.stdout)
    assert decision["provenance"]["inputs"][0]["rows"] == 40
    assert not {"spark-warehouse", "metastore_db", "derby.log", "artifacts"} & set(os.listdir())  # noqa: PTH208

    verified = engine("verify")
    assert f"the id is {decision['id']} again" in " ".join(verified.stdout.split())
