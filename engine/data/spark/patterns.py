"""Rewrites a regular expression from RE2, which DuckDB uses, so that it means the same to Java."""

import re

from engine.errors import DataError
from engine.text import label

_WORD = "[0-9A-Za-z_]"
_ESCAPES = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    r"\s": r"[\t\n\f\r ]",
    r"\S": r"[^\t\n\f\r ]",
    r"\v": r"\x0B",
}
_POSIX = {"word": r"\w", "ascii": r"\p{ASCII}", "xdigit": r"\p{XDigit}"}
_ESCAPE = r"\\[pPx]\{[^}]*\}|\\0[0-7]{0,2}|\\."
_NAMED_CLASS = r"\[:\^?[a-z]+:\]"
_PIECE = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:{_NAMED_CLASS}|\\.|[^\]])*\]|\(\?P?<\w+>|\(\?[-a-zA-Z]+[:)]|\{{\d+(?:,\d*)?\}}|.", re.DOTALL
)
_CLASS_PIECE = re.compile(rf"{_ESCAPE}|{_NAMED_CLASS}|.", re.DOTALL)


def java_pattern(pattern: str) -> str:
    """Only a line feed ends a line (`d`), and `(?i)` goes beyond ASCII (`u`)."""
    pieces = []
    multiline = [False]  # in each open group
    for piece in _PIECE.findall(pattern):
        if piece.startswith("("):
            multiline.append(_is_multiline(piece, multiline[-1], pattern))
        if piece.endswith(")") and piece != r"\)" and len(multiline) > 1:
            closed = multiline.pop()
            multiline[-1] = closed if piece != ")" else multiline[-1]
        pieces.append(_piece(piece, multiline[-1]))
    return "(?du)" + "".join(pieces)


def for_replacing(pattern: str) -> str:
    """Unlike Java, RE2 passes over an empty match that touches the match before it, or splits a character."""
    return rf"(?![\uDC00-\uDFFF])(?>{java_pattern(pattern)})(?:(?!\G)|\A)"


def java_replacement(replacement: str) -> str:
    def piece(found: re.Match[str]) -> str:
        text = found.group()
        if re.fullmatch(r"\\[0-9]", text):
            return "$" + text[1]
        if text.startswith("\\") and text != "\\\\":
            raise DataError(rf"In the replacement {label(replacement)}, write a group as \1 and a backslash as \\.")
        return "\\" + text[-1]  # a digit too, which would join the number of a group before it

    return re.sub(r"\\.?|[$0-9]", piece, replacement, flags=re.DOTALL)


def _is_multiline(opening: str, outside: bool, pattern: str) -> bool:
    if not re.fullmatch(r"\(\?[-a-zA-Z]+[:)]", opening):
        return outside
    if set(opening[2:-1]) - set("ims-"):
        raise DataError(f"On Spark, the only flags of a pattern are i, m and s. Rewrite {label(pattern)}.")
    on, _, off = opening.partition("-")
    return "m" in on or (outside and "m" not in off)


def _piece(piece: str, multiline: bool) -> str:
    if piece.startswith("\\"):
        return _escape(piece)
    if piece.startswith("[") and len(piece) > 1:
        opening = "[^" if piece.startswith("[^") else "["
        return opening + "".join(map(_class_piece, _CLASS_PIECE.findall(piece[len(opening) : -1]))) + "]"
    if piece.startswith("(") and piece.endswith(">"):
        return "("
    ends = {"^": r"(?<![^\n])", "$": r"(?![^\n])"} if multiline else {"$": r"\z"}
    return {**ends, "{": r"\{"}.get(piece, piece)


def _class_piece(piece: str) -> str:
    if piece.startswith("\\"):
        return _escape(piece)
    if piece.startswith("[:"):
        name = piece.strip("[:^]")
        members = _POSIX.get(name, rf"\p{{{name.capitalize()}}}")
        return f"[^{members}]" if "^" in piece else members
    return "\\" + piece if piece in "[]&" else piece


def _escape(piece: str) -> str:
    if script := re.fullmatch(r"\\([pP])\{(\w{3,})\}", piece):
        return rf"\{script[1]}{{Is{script[2]}}}"
    if piece.startswith(r"\0"):
        return rf"\x{int(piece[1:], 8):02x}"
    return _ESCAPES.get(piece, piece)
