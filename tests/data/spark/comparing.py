"""Runs the same thing on DuckDB and on Spark."""

import pytest

import engine


def differences(expected, found, path=""):
    """Where two JSON values differ by more than rounding."""
    if isinstance(expected, dict) and isinstance(found, dict) and expected.keys() == found.keys():
        return [line for key in expected for line in differences(expected[key], found[key], f"{path}.{key}")]
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple) and len(expected) == len(found):
        return [
            line
            for at, pair in enumerate(zip(expected, found, strict=True))
            for line in differences(*pair, f"{path}[{at}]")
        ]
    if isinstance(expected, float):
        expected = pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)
    return [] if expected == found else [f"{path}: {expected!r} on DuckDB, {found!r} on Spark"]


def same_decision(policy, spark, **options):
    """The whole decision, id and sentences included."""
    expected = engine.decide(policy, **options)
    found = engine.decide(policy, spark=spark, **options)
    assert differences(expected.model_dump(mode="json"), found.model_dump(mode="json")) == []
    return found
