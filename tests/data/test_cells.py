from datetime import datetime

import pytest

from engine.data.table import quoted
from engine.errors import DataError
from tests.data.reading import lines, opened, read


def column(folder, cells, kind, delimiter=",", **options):
    rows = "".join(f'{at}{delimiter}"{cell}"\n' for at, cell in enumerate(cells))
    return read(folder, {"r.csv": f"task{delimiter}x\n{rows}"}, {"x": kind}, **options)["x"]


def test_text_is_trimmed_and_otherwise_kept(tmp_path):
    cells = ["007", " a\t", "\u3000模型\xa0", "NA", "1.10", "nan", " NaN ", "", "  "]
    assert column(tmp_path, cells, "text") == ["007", "a", "模型", "NA", "1.10", None, None, None, None]


def test_conditions(tmp_path):
    cells = ["TRUE", "false", "1", "0", " Yes", "no", "PASS", "fail", "是", "否", "1.0", "0,0", "nan", ""]
    assert column(tmp_path, cells, "condition") == [True, False] * 6 + [None, None]


@pytest.mark.parametrize("cell", ["0.5", "7", "y", "t", "NA", "passed", "-1", "1,000"])
def test_other_conditions_are_bad(tmp_path, cell):
    with pytest.raises(DataError, match=r"r\.csv, row 3: bad"):
        column(tmp_path, ["true", cell], "condition")


NUMBERS = {
    "0.25": 0.25, " 1e-3 ": 0.001, "$0.25": 0.25, "-$3": -3, "$-3": -3, "($3.50)": -3.5, "0.25 €": 0.25, "0,25 €": 0.25,
    "US$ 2": 2, "2 EUR": 2, "1e3 EUR": 1000, "￥3": 3, "3元": 3, "1,200.50": 1200.5,
    "1.200,50": 1200.5, "1,200,000": 1.2e6,
    "1 200": 1200, "1\u202f200,5": 1200.5, "1'200": 1200, "12,34,567": 1234567, "0,125": 0.125, "7.1%": 0.071,
    "85 %": 0.85, "−2": -2, "２８．６": 28.6, "True": 1, "false": 0, "\xa05": 5, "1.200": 1.2,
    "NA": None, "n/a": None, "NULL": None, "nan": None,
}  # fmt: skip


@pytest.mark.parametrize(("cell", "value"), NUMBERS.items())
def test_numbers(tmp_path, cell, value):
    assert column(tmp_path, [cell], "number") == [value]


@pytest.mark.parametrize(
    "cell", ["inf", "1e999", "12 ms", "1 2", "1,2,3", "25¢", "1.2k", "-", "$", "1-2", "<0.01", "--1"]
)
def test_other_numbers_are_bad(tmp_path, cell):
    with pytest.raises(DataError, match="row 3: bad"):
        column(tmp_path, ["1", cell], "number")


@pytest.mark.parametrize(
    ("cells", "delimiter", "options", "values"),
    [
        (["1,200", "1,300.5"], ",", {}, [1200, 1300.5]),
        (["1,200", "0,25"], ",", {}, [1.2, 0.25]),
        (["1,200"], ",", {"decimal": "."}, [1200]),
        (["1,200", "1.200"], ",", {"decimal": ","}, [1.2, 1200]),
        (["1,200"], ";", {}, [1.2]),
        (["1.200", "0,25"], ";", {}, [1200, 0.25]),
        (["1.200", "0.25"], ";", {}, [1.2, 0.25]),
        (["1.200"], ";", {"decimal": "."}, [1.2]),
    ],
)
def test_the_decimal_mark_is_settled_by_the_column_or_the_policy(tmp_path, cells, delimiter, options, values):
    assert column(tmp_path, cells, "number", delimiter, **options) == values


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["9", "1,200"], ","),
        (["0.25", "$1,200"], ","),
        (["0,5", "1.200"], ","),
        (["9", "1.200"], ";"),
        (["0.5", "1,200"], ";"),
    ],
)
def test_an_ambiguous_number_names_its_row_and_the_setting(tmp_path, cells, delimiter):
    with pytest.raises(DataError, match=r"r\.csv, row 3, column x: \$?1.200 is ambiguous.*data\.decimal"):
        column(tmp_path, cells, "number", delimiter)


def test_each_file_has_its_own_decimal_mark(tmp_path):
    files = {"a.csv": "task;x\n1;1.250\n2;0,5\n", "b.csv": "task;x\n1;1.250\n2;0.5\n"}
    assert read(tmp_path, files, {"x": "number"})["x"] == [1250, 0.5, 1.25, 0.5]


def test_a_decimal_comma_in_one_column_casts_doubt_on_the_points_in_another(tmp_path):
    text, kinds = "cost;tokens\n0,25;1.200\n", {"cost": "number", "tokens": "number"}
    assert read(tmp_path, {"r.csv": text}, kinds) == {"cost": [0.25], "tokens": [1200]}
    with pytest.raises(DataError, match=r"column tokens: 1\.200 is ambiguous"):
        read(tmp_path, {"r.tsv": text.replace(";", "\t")}, kinds)


def test_a_stored_number_ignores_the_decimal_mark(tmp_path):
    files = {"r.jsonl": lines([{"x": 1.234}, {"x": "1.234"}])}
    assert read(tmp_path, files, {"x": "number"}, decimal=",")["x"] == [1.234, 1234]


def test_two_currencies_are_refused_even_across_files(tmp_path):
    assert column(tmp_path, ["$1", "2 USD", "3"], "number") == [1, 2, 3]
    with pytest.raises(DataError, match=r"b\.csv, row 2.*another currency than a\.csv, row 2"):
        read(tmp_path, {"a.csv": "task,x\n1,$1\n", "b.csv": "task,x\n1,€1\n"}, {"x": "number"})


def test_percentages_do_not_mix_with_bare_points(tmp_path):
    assert column(tmp_path, ["85%", "0.5", "1"], "number") == [0.85, 0.5, 1]
    with pytest.raises(DataError, match=r"row 3.*no percent sign"):
        column(tmp_path, ["85%", "85"], "number")


@pytest.mark.parametrize(
    "cell",
    [
        "2026-01-15 14:30:00", "2026-01-15T14:30:00.000", "2026-01-15T06:30:00Z", "2026-01-15T01:30:00-05:00",
        "2026-01-15 06:30:00 +0000", "2026-01-15 06:30:00 UTC", "2026-01-15T14:30",
        "2026-01-15 02:30:00 PM", " 2026/1/15 14:30",
        "1/15/2026 2:30 pm", "15/01/2026 14:30:00", "15.01.2026, 14:30", "1/15/26 14:30", "Jan 15, 2026 2:30 PM",
        "15 January 2026 at 14:30", "Thursday, January 15th, 2026 2:30 p.m.",
        "Thu, 15 Jan 2026 06:30:00 GMT", "15-Jan-26 14:30",
        "2026年1月15日 14:30", "2026/1/15 下午2:30:00", "2026-01-15 14:30:00,000",
        "1768458600", "1768458600000", "1768458600.0",
        "Thu Jan 15 2026 07:30:00 GMT+0100 (Central European Standard Time)",
    ],
)  # fmt: skip
def test_times_come_on_the_clock_of_the_policy(tmp_path, cell):
    assert column(tmp_path, [cell], "time", timezone="Asia/Shanghai") == [datetime(2026, 1, 15, 14, 30)]


@pytest.mark.parametrize(
    "cell", ["2026-01-02", "20260102", "2 Jan 2026", "02.01.2026", "2026年1月2日", "Jan 2, 2026 12:00 AM"]
)
def test_dates(tmp_path, cell):
    assert column(tmp_path, [cell, "", "NaT"], "time") == [datetime(2026, 1, 2), None, None]


@pytest.mark.parametrize(
    "cell", ["12.5", "2026-01-15 14:30:00 CST", "2026-02-30", "epoch", "infinity", "14:30", "45/45/2026"]
)
def test_other_times_are_bad(tmp_path, cell):
    with pytest.raises(DataError, match=r"row 2: bad.*time_format"):
        column(tmp_path, [cell], "time")


@pytest.mark.parametrize("cells", [["01/02/2026"], ["01-02-03"], ["15/01/26"], ["13/01/2026", "01/13/2026"]])
def test_an_ambiguous_date_names_the_setting(tmp_path, cells):
    with pytest.raises(DataError, match=r"r\.csv, row \d, column x.*data\.time_format"):
        column(tmp_path, cells, "time")


def test_a_spreadsheets_day_number_is_named_as_such(tmp_path):
    with pytest.raises(DataError, match="Format the column as a date"):
        column(tmp_path, ["46083.33"], "time")


def test_the_order_of_a_date_is_settled_by_the_column_or_the_policy(tmp_path):
    assert column(tmp_path, ["01/02/2026", "13/02/2026"], "time")[0] == datetime(2026, 2, 1)
    assert column(tmp_path, ["01/02/2026", "02/13/2026"], "time")[0] == datetime(2026, 1, 2)
    assert column(tmp_path, ["01/02/2026"], "time", time_format="%d/%m/%Y") == [datetime(2026, 2, 1)]
    zoned = column(tmp_path, ["01/02/2026 +0100"], "time", time_format="%m/%d/%Y %z")
    assert zoned == [datetime(2026, 1, 1, 23)]
    with pytest.raises(DataError, match=r"bad 01/02/26.*does not fit"):
        column(tmp_path, ["01/02/26"], "time", time_format="%d/%m/%Y")


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [(" 12 ", "number", 12), ("1,200", "number", None), ("inf", "number", None), ("Yes", "condition", True),
     ("2026/01/02", "time", datetime(2026, 1, 2)), ("01/02/2026", "time", None), (" a ", "text", "a")],
)  # fmt: skip
def test_computed_text_is_converted_or_blank(tmp_path, text, kind, value):
    with opened(tmp_path, {"r.csv": "x\n1\n"}) as table:
        assert table.database.rows(f"SELECT {table.convert(quoted(text), kind)}") == [(value,)]
