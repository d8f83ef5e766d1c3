"""The small working example that `engine init` writes when it is given no results."""

from importlib.resources import files
from random import Random

NAME = "example"
_MODELS = {"current": (0.86, 0.020), "challenger": (0.91, 0.012)}  # share of tasks passed, typical cost


def example_files() -> dict[str, str]:
    """Each file's text, by its path from the folder of policies."""
    templates = files(__package__) / "templates"
    texts = {name: (templates / name).read_text(encoding="utf-8") for name in (f"{NAME}.yaml", f"{NAME}.test.yaml")}
    return texts | {f"results/{NAME}.csv": _synthetic_results()}


def _synthetic_results() -> str:
    draw = Random(1)
    lines = ["candidate,task,passed,cost"]
    for task in range(1, 301):
        hardness = draw.random()
        for model, (share, cost) in _MODELS.items():
            passed = (hardness if draw.random() < 0.9 else draw.random()) < share
            lines.append(f"{model},t{task},{str(passed).lower()},{cost * (0.5 + draw.random()):.4f}")
    return "\n".join(lines) + "\n"
