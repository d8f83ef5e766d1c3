"""DuckDB's casts in Spark SQL. The type of the operand is left to `typeof`, which Spark settles while planning."""

from sqlglot import exp

from engine.data.spark.literals import case, let, text

_Type = exp.DataType.Type
_WHOLE = {
    _Type.TINYINT: "TINYINT",
    _Type.UTINYINT: "SMALLINT",
    _Type.SMALLINT: "SMALLINT",
    _Type.USMALLINT: "INT",
    _Type.INT: "INT",
    _Type.UINT: "BIGINT",
    _Type.BIGINT: "BIGINT",
    _Type.UBIGINT: "DECIMAL(38, 0)",
    _Type.INT128: "DECIMAL(38, 0)",
}
_PLAIN = {
    _Type.BOOLEAN: "BOOLEAN",
    _Type.DATE: "DATE",
    _Type.TIMESTAMP: "TIMESTAMP_NTZ",
    _Type.TIMESTAMPNTZ: "TIMESTAMP_NTZ",
    _Type.TIMESTAMPTZ: "TIMESTAMP_LTZ",
}
_TEXT = (_Type.TEXT, _Type.VARCHAR)


def cast(sql: str, to: exp.DataType, *, tries: bool) -> str:
    word, kind = "TRY_CAST" if tries else "CAST", to.this
    if kind in _PLAIN or sql == "NULL":
        name = {**_WHOLE, **_PLAIN, **dict.fromkeys(_TEXT, "STRING"), _Type.DOUBLE: "DOUBLE"}[kind]
        return f"{word}({sql} AS {name})"
    if kind in _WHOLE:
        # DuckDB rounds, and Spark would cut.
        rounded = f"{word}(rint(TRY_CAST({sql} AS DOUBLE)) AS {_WHOLE[kind]})"
        return f"IF(typeof({sql}) = 'double', {rounded}, {word}({sql} AS {_WHOLE[kind]}))"
    if kind == _Type.DOUBLE:
        return _try_double(sql) if tries else f"double({sql})"
    if kind in _TEXT:
        plain = f"string({sql})"
        return f"IF(typeof({sql}) IN ('double', 'float'), {let(plain, 'java', _RESPELLED)}, {plain})"
    if kind == _Type.JSON:
        return to_json(sql)
    raise NotImplementedError(f"a cast to {kind.name} has no translation for Spark")


def to_json(sql: str) -> str:
    return f"to_json({sql}, map('timeZone', 'UTC', 'ignoreNullFields', 'false'))"


def _try_double(sql: str) -> str:
    """Java would read `5d` and `2f` as 5 and 2, and `0x1p3` as 8. It does not read `1_000`."""
    written = f"string({sql})"
    joined = f"translate(regexp_replace({written}, '(?<=[0-9])_(?=[0-9])', ''), 'dDfFxX', '??????')"
    mended = case(f"regexp_like({written}, '[0-9.][dDfFxX_]')", joined, written)
    return case(f"typeof({sql}) = 'string'", f"TRY_CAST({mended} AS DOUBLE)", f"TRY_CAST({sql} AS DOUBLE)")


# Java writes 1.0E-5, 1.25E7 and NaN for DuckDB's 1e-05, 12500000.0 and nan.
_EXPONENT = "TRY_CAST(substring_index(java, 'E', -1) AS INT)"
_NEEDLESS_ZEROS = text(r"(?<=\.[0-9]{1,20})0+$")
_RESPELLED = case(
    "NOT contains(java, 'E')",
    "replace(lower(java), 'infinity', 'inf')",
    f"{_EXPONENT} BETWEEN -4 AND 15",
    f"regexp_replace(string(TRY_CAST(java AS DECIMAL(38, 21))), {_NEEDLESS_ZEROS}, '')",
    f"regexp_replace(java, '([.]0)?E.*', '') || format_string('e%+03d', {_EXPONENT})",
)
