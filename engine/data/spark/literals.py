"""Pieces of Spark SQL that mean the same whatever the session's settings."""

import re


def text(value: str) -> str:
    """Text as a constant. Settings decide what a backslash, a doubled quote and `${x}` mean, so those go as bytes."""
    if re.search(r"[\\'$\x00-\x1f]", value):
        return f"CAST(X'{value.encode(errors='replace').hex()}' AS STRING)"
    return f"'{value}'"


def case(*parts: str) -> str:
    """Condition, result, ... and default. Nested CASE keywords cost Spark's parser gigabytes of lookahead."""
    return f"`when`({', '.join(parts)})"


def let(value: str, name: str, body: str) -> str:
    """`body`, in which `name` stands for `value`. It is slow to run, but keeps a long `value` from being repeated."""
    return f"transform(array({value}), {name} -> {body})[0]"
