"""Seeded properties of whole decisions."""

import gzip
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import engine
from engine.errors import DataError
from tests.data.reading import read

POLICY = """
data: {timezone: Asia/Shanghai}
success: {full: passed}
decide: {incumbent: old, candidate: 新}
objectives: {success_rate: max, cps: min, latency_p50: min}
replacement: {max_success_drop: 20%, min_cps_saving: 5%}
metrics:
  lately: {metric: success_rate, where: days_ago() < 2}
gates:
  each: {metric: success_rate, for_each: language, at_least: 40%}
slices: [language]
"""


def synthetic(seed):
    rng = np.random.default_rng(seed)
    runs = pd.MultiIndex.from_product([["old", "新"], range(40), [1, 2]], names=["candidate", "task", "trial"])
    frame, size = runs.to_frame(index=False), len(runs)
    return frame.assign(
        passed=pd.array(rng.random(size) < 0.8, "boolean").copy(),
        cost=(rng.random(size) * np.where(frame.candidate == "old", 0.9, 0.4)).round(4),
        latency=rng.gamma(2, 2, size).round(2),
        language=np.array(["en", "zh", "NA", 'a,"b";c'])[frame.task % 4],
        time=pd.Timestamp("2026-03-14") + pd.to_timedelta(rng.integers(0, 5 * 86400, size), "s"),
    ).pipe(lambda rows: rows.assign(passed=rows.passed.mask(rng.random(size) < 0.03)))


def as_typed(frame, path):
    frame = frame.assign(cost=frame.cost.map("${:.4f}".format), passed=frame.passed.map({True: " Yes", False: "NO"}))
    text = frame.rename(columns=str.title).to_csv(date_format="%m/%d/%Y %I:%M:%S %p", lineterminator="\r\n")
    path.write_bytes(f"\ufeffMarch run\r\n\r\n{text},,,\r\n".encode())


def with_epochs(frame, path):
    frame = frame.assign(time=frame.time.dt.tz_localize("Asia/Shanghai").dt.as_unit("ms").astype("int64"))
    path.write_bytes(gzip.compress(frame.to_json(orient="records", lines=True).encode()))


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "german.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S"),
    "typed.csv": as_typed,
    "tabs.tsv": lambda frame, path: frame.to_csv(path, sep="\t"),
    "array.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "epochs.jsonl.gz": with_epochs,
    "floats.parquet": lambda frame, path: frame.astype({"task": float, "passed": float}).to_parquet(path),
    "zoned.parquet": lambda frame, path: frame.assign(time=frame.time.dt.tz_localize("Asia/Shanghai")).to_parquet(path),
    "book.xlsx": lambda frame, path: frame.to_excel(path),
}


def outcome(folder, data):
    (folder / "policy.yaml").write_text(POLICY)
    return engine.decide(folder / "policy.yaml", data=data).model_dump(exclude={"id", "provenance"})


@pytest.mark.parametrize("seed", range(3))
def test_the_same_rows_give_the_same_decision_in_any_format_order_or_split(tmp_path, seed):
    frame, rng = synthetic(seed), random.Random(seed)
    shuffled = frame.sample(frac=1, random_state=seed)
    cuts = [0, *sorted(rng.sample(range(1, len(frame)), len(WRITERS) - 1)), len(frame)]
    paths = [tmp_path / name for name in rng.sample(list(WRITERS), len(WRITERS))]
    for path, start, end in zip(paths, cuts, cuts[1:], strict=False):
        WRITERS[path.name](shuffled[start:end].sample(frac=1, axis=1, random_state=start), path)
    expected = outcome(tmp_path, frame)
    assert expected["candidates"]["新"]["metrics"]["cps"]["value"] > 0
    assert outcome(tmp_path, paths) == expected
    assert outcome(tmp_path, pl.from_pandas(shuffled)) == expected


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    WRITERS[name](synthetic(0)[:12], tmp_path / name)
    whole, rng = (tmp_path / name).read_bytes(), random.Random(name)
    refused = 0
    for _ in range(6):
        at = rng.randrange(len(whole))
        damaged = rng.choice([whole[:at], whole[:at] + rng.randbytes(8) + whole[at + 8 :], whole[at:]])
        try:
            read(tmp_path, {name: damaged}, {"task": "text", "passed": "condition", "cost": "number"})
        except DataError as error:
            assert name in str(error)
            refused += 1
    assert refused
