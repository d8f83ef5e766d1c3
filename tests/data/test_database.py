import os
import signal
import subprocess
import sys
import tempfile
import threading

import numpy as np
import pytest

from engine.errors import DataError
from tests.data.reading import opened, write

FILES = {"r.csv": "task\n1\n"}


def test_values_go_in_and_come_out_unchanged(tmp_path):
    names, numbers = ["it's", 'a"b\\', "NULL", "模型"], np.array([0.1, np.nan, np.inf, -1e-300])
    with opened(tmp_path, FILES) as table:
        table.database.put("t", {"at": np.arange(4), "name": names, "number": numbers})
        table.database.keep("t", 'SELECT *, nullif(name, name) AS blank FROM t WHERE number IS NOT NULL OR "at" = 1')
        found = table.database.arrays('SELECT * FROM t ORDER BY "at"')
        assert table.database.rows("SELECT count(number) FROM t") == [(3,)]
    assert (found["name"].tolist(), found["blank"].tolist(), found["at"].dtype) == (names, [None] * 4, np.float64)
    np.testing.assert_array_equal(found["number"], numbers)


def test_the_databases_own_words_are_not_passed_on(tmp_path):
    with pytest.raises(DataError) as caught, opened(tmp_path, FILES) as table:
        table.database.rows("SELECT CAST(x AS INTEGER) FROM (VALUES ('secret')) AS t(x)")
    assert "secret" not in str(caught.value)
    assert caught.value.__suppress_context__


def test_a_query_reaches_no_file_but_the_inputs(tmp_path):
    write(tmp_path, {"other.csv": "x\n1\n"})
    with opened(tmp_path, FILES) as table:
        assert table.database.rows(f"SELECT size FROM read_text('{tmp_path}/r.csv')") == [(7,)]
        with pytest.raises(DataError):
            table.database.rows(f"SELECT size FROM read_text('{tmp_path}/other.csv')")


def test_work_spills_to_a_folder_that_is_then_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("ENGINE_MEMORY_LIMIT", "30MB")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with opened(tmp_path, FILES) as table:
        table.database.keep("big", "SELECT hash(range) AS x FROM range(6000000)")
        assert list(tmp_path.glob("engine-*/spill/*"))
    assert not list(tmp_path.glob("engine-*"))


def test_ctrl_c_stops_an_endless_query_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), opened(tmp_path, FILES) as table:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
            table.database.rows("SELECT sum(hash(range)) FROM range(1000000000000000)")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert not list(tmp_path.glob("engine-*"))


def test_reading_files_imports_neither_pandas_nor_arrow(tmp_path):
    write(tmp_path, FILES | {"r.jsonl": '{"task": 2}\n'})
    script = """
import sys, pathlib
from engine.data.opening import open_table
from engine.data.table import Cell
from engine.policy.data_spec import DataSpec
with open_table(DataSpec(files=["r.*"]), pathlib.Path()) as table:
    table.database.put("names", {"name": ["a"]})
    table.database.arrays(table.select({"task": Cell("task", "text")}))
print(sorted({"pandas", "pyarrow", "openpyxl"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
