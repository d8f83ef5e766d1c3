"""Runs the command, in this process or as users do, and makes small projects for it."""

import io
import os
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from engine.cli import main

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
POLICY = """\
data: {{files: [{name}.csv]}}
success: {{full: passed}}
gates:
  good-enough: {{metric: success_rate, at_least: 80%}}
"""
WINS = {"go": 95, "no-go": 50, "inconclusive": 83}


@dataclass
class Ran:
    code: int
    out: str
    err: str


def engine(*arguments):
    out, err = io.StringIO(), io.StringIO()
    handler = signal.getsignal(signal.SIGTERM)
    with redirect_stdout(out), redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    signal.signal(signal.SIGTERM, handler)
    return Ran(code, out.getvalue(), err.getvalue())


def environment(**extra):
    """With the installed command on the path, and none of the caller's git settings."""
    identity = {
        f"GIT_{who}_{part}": "test@example.invalid" for who in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "GITHUB_"))}
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    return inherited | identity | {"PATH": path, "GIT_CONFIG_GLOBAL": os.devnull} | extra


def shell(script, folder=".", code=0, **variables):
    """Run `script` as GitHub Actions does. `code` is the exit code that it must give, or None for any."""
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert code in (None, done.returncode), f"{script}\n{done.stdout}\n{done.stderr}"
    return Ran(done.returncode, done.stdout, done.stderr)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def names_in(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def policy_giving(verdict, name=None):
    """A policy in policies/, with results on which it gives `verdict`. `broken` is one that is not valid."""
    name = name or verdict
    if verdict == "broken":
        return write(f"policies/{name}.yaml", POLICY.format(name=name).replace("at_least", "at_leest"))
    write(f"policies/{name}.csv", table("candidate,task,passed", (("A", n, n < WINS[verdict]) for n in range(100))))
    return write(f"policies/{name}.yaml", POLICY.format(name=name))
