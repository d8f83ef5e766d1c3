"""Writes the Inspect logs, with its mock model. The questions are synthetic."""

import shutil

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, includes, scorer
from inspect_ai.solver import generate, solver

GRADES = {"right": "CC", "flaky": "CI", "partly": "PP", "crash": "CC"}  # by epoch


def reply(*_):
    output = ModelOutput.from_content("mockllm/model", "Paris")
    output.usage = ModelUsage(input_tokens=20, output_tokens=10, total_tokens=30, total_cost=0.002)
    return output


@solver
def crash_once():
    async def solve(state, _):
        if (state.sample_id, state.epoch) == ("crash", 2):
            raise RuntimeError("the sandbox died")
        return state

    return solve


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, _):
        return Score(value=GRADES[state.sample_id][state.epoch - 1])

    return score


def run(name, scorers, **options):
    samples = [Sample(id=key, input="Capital of France?", target="Paris", metadata={"kind": key}) for key in GRADES]
    task = Task(samples, solver=[crash_once(), generate()], scorer=scorers, epochs=2, name="capitals")
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval(task, model, log_format=name.split(".")[1], max_samples=1, display="none", **options)
    shutil.move(log.location, name)


run("finished.eval", [graded()], fail_on_error=False)
run("finished.json", [graded()], fail_on_error=False)
run("two-scorers.eval", [graded(), includes()], fail_on_error=False)
run("stopped.eval", [graded()], fail_on_error=True)
