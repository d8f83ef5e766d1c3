"""Write synthetic results: generate.py OUT.{parquet,csv,jsonl} TASKS CANDIDATES TRIALS [SEED]"""

import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def labels(codes, pattern):
    return pa.array([pattern.format(code) for code in range(codes.max() + 1)]).take(codes)


def tables(tasks, candidates, trials, seed):
    """One table a candidate, so that 100 million rows never sit in memory at once."""
    rng = np.random.default_rng(seed)
    task = np.repeat(np.arange(tasks), trials)
    ease = 1.5 * rng.normal(size=tasks)[task]
    ids = {"task": labels(task, "task-{:07d}"), "trial": np.tile(np.arange(trials), tasks)}
    ids["topic"] = labels(task % 8, "topic-{}")
    for model in range(candidates):
        yield pa.table(
            {
                "model": pa.repeat(f"model-{model}", task.size),
                **ids,
                "passed": rng.random(task.size) < 1 / (1 + np.exp(-(1 + 0.05 * model + ease))),
                "cost": rng.lognormal(-4 - 0.05 * model, 0.8, task.size).round(6),
                "latency": rng.lognormal(0.5, 0.6, task.size).round(3),
            }
        )


def write(path, tasks, candidates, trials, seed=0):
    with ExitStack() as stack:
        writer = None
        for table in tables(tasks, candidates, trials, seed):
            if path.suffix == ".jsonl":
                writer = writer or stack.enter_context(path.open("w"))
                table.to_pandas().to_json(writer, orient="records", lines=True)
            else:
                writer = writer or stack.enter_context(open_writer(path, table.schema))
                writer.write_table(table)


def open_writer(path, schema):
    if path.suffix == ".parquet":
        return pyarrow.parquet.ParquetWriter(path, schema)
    return pyarrow.csv.CSVWriter(path, schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none"))


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:]))
