"""Checks the regular expressions of a policy, with the same RE2 that will run them."""

import re

_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|.)", re.DOTALL)


def in_re2(pattern: str) -> str:
    r"""The pattern with `\u4e00`, which most languages take, as RE2 spells it."""
    return _ESCAPE.sub(lambda found: rf"\x{{{code}}}" if (code := found[1] or found[2]) else found[0], pattern)


def groups(pattern: str) -> int:
    return len(re.findall(r"\((?!\?)|\(\?P?<\w", _bare(pattern)))


def fault(pattern: str) -> str | None:
    """What is wrong with a pattern."""
    import duckdb  # slow to import, and most policies have no pattern

    if re.search(r"\{,\d+\}", _bare(pattern)):
        return "write `{0,3}`, since `{,3}` would be read as plain text"
    text = pattern.replace("'", "''").replace("\0", r"\x00")
    try:
        with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as database:
            database.execute(f"select regexp_matches('', '{text}')")
    except (duckdb.Error, UnicodeError, TypeError) as error:
        cause = str(error).removeprefix("Invalid Input Error: ").partition(":")[0]
        return f"{cause}. Patterns are RE2's, which cannot look ahead, look behind or refer back"
    return None


def replacement_fault(pattern: str, replacement: str) -> str | None:
    allowed = {"\\", *map(str, range(min(groups(pattern), 9) + 1))}
    if set(re.findall(r"\\(.?)", replacement, re.DOTALL)) <= allowed:
        return None
    return "a backslash may come only before another, or before the number of one of the pattern's groups"


def _bare(pattern: str) -> str:
    """Without its escapes and character classes, in which signs mean nothing."""
    return re.sub(r"\[\^?.[^\]]*\]", "_", _ESCAPE.sub("_", pattern))
