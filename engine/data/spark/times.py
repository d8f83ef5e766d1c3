"""`strptime` and `strftime` in Spark SQL. Spark's own patterns are stricter, and depend on the session's settings."""

import re

from engine.data.spark.literals import let, text
from engine.errors import DataError
from engine.text import label, listing

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_CODES = {
    "Y": "[0-9]{1,4}+",
    **dict.fromkeys("ymdHIMS", "[0-9]{1,2}+"),
    "f": "[0-9]{1,6}+",
    "g": "[0-9]{1,3}+",
    "b": "(?i:" + "|".join(month[:3] for month in _MONTHS) + ")",
    "B": "(?i:" + "|".join(_MONTHS) + ")",
    "a": "(?i:" + "|".join(day[:3] for day in _DAYS) + ")",
    "A": "(?i:" + "|".join(_DAYS) + ")",
    "p": "(?i:[ap]m)",
    "z": "Z|[-+][0-9]{2}(?::?[0-9]{2})?",
}
_SHORT_FOR = {"%T": "%H:%M:%S", "%X": "%H:%M:%S", "%x": "%Y-%m-%d", "%c": "%Y-%m-%d %H:%M:%S", "%h": "%b"}
_ISO_PLACES = {"%Y": "1, 4", "%m": "6, 2", "%d": "9, 2", "%H": "12, 2", "%M": "15, 2", "%S": "18, 2"}
_PIECE = re.compile(r"%-?.?|\s+|.", re.DOTALL)


def try_strptime(sql: str, form: str) -> str:
    """Rewrites the text in ISO form and casts that. With `%z` it gives an instant, as DuckDB does."""
    pattern, codes = _pattern(form)

    def field(code: str, default: str = "") -> str:
        return f"regexp_extract(written, {pattern}, {codes.index(code) + 1})" if code in codes else text(default)

    def number(code: str) -> str:
        return f"TRY_CAST({field(code)} AS INT)"

    year, month, hour = f"lpad({field('Y', '1900')}, 4, '0')", field("m", "1"), field("H", "0")
    if "y" in codes:
        year = f"CAST(({number('y')} + 31) % 100 + 1969 AS STRING)"
    for code in {"b", "B"}.intersection(codes):
        names = ", ".join(text(month[:3]) for month in _MONTHS)
        month = f"CAST(array_position(array({names}), lower(left({field(code)}, 3))) AS STRING)"
    if "I" in codes or "p" in codes:
        dial = number("I" if "I" in codes else "H")
        shift = f"CASE lower({field('p')}) WHEN 'pm' THEN {dial} % 12 + 12 WHEN 'am' THEN {dial} % 12 ELSE {dial} END"
        hour = f"CAST(CASE WHEN {dial} BETWEEN 1 AND 12 THEN {shift} END AS STRING)"
    pieces = [year, "'-'", month, "'-'", field("d", "1"), "' '", hour, "':'", field("M", "0"), "':'", field("S", "0")]
    pieces += ["'.'", field("g" if "g" in codes else "f", "0"), field("z")]
    time = f"TRY_CAST(concat({', '.join(pieces)}) AS TIMESTAMP_{'LTZ' if 'z' in codes else 'NTZ'})"
    return let(sql, "written", f"CASE WHEN written RLIKE {pattern} THEN {time} END")


def strftime(sql: str, form: str) -> str:
    pieces = []
    for piece in _PIECE.findall(form):
        if piece.startswith("%") and piece not in _ISO_PLACES:
            raise NotImplementedError(f"strftime code {piece} has no translation for Spark")
        pieces.append(f"substring(iso, {_ISO_PLACES[piece]})" if piece in _ISO_PLACES else text(piece))
    return let(f"CAST(CAST({sql} AS TIMESTAMP_NTZ) AS STRING)", "iso", f"concat({', '.join(pieces)})")


def _pattern(form: str) -> tuple[str, list[str]]:
    """A regular expression for the whole text, and the code of each of its groups."""
    pattern, codes = "", []
    for piece in _PIECE.findall("".join(_SHORT_FOR.get(piece, piece) for piece in _PIECE.findall(form.strip()))):
        if piece == "%%" or not piece.startswith("%"):
            pattern += r"\s+" if piece.isspace() else re.escape(piece[0])
        elif piece[-1] in _CODES:
            codes.append(piece[-1])
            pattern += f"({_CODES[piece[-1]]})"
        else:
            known = listing((f"%{code}" for code in _CODES), most=len(_CODES))
            raise DataError(f"On Spark, data.time_format cannot use {label(piece)}. Its codes are {known}.")
    return text(rf"\A\s*{pattern}\s*\z"), codes
