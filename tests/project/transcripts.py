"""Plays a Markdown page in the current folder, so that what it shows is what happens.

A fenced block with a `title` is written to that file. In a `console` block, each `$` line is run.
`UPDATE_MANUAL=1 pytest tests/project/test_manual.py` rewrites the pages with what is printed now.
"""

import os
import re
import shlex

from tests.cli.running import engine, shell, write

_BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
_DECISION_ID = re.compile(r"\b[0-9a-f]{12}\b")


def check_page(page):
    shown = page.read_text(encoding="utf-8")
    played = _BLOCK.sub(_play, shown)
    if os.environ.get("UPDATE_MANUAL"):
        page.write_text(shown := played, encoding="utf-8")
    assert "\n$ " in played, "the page has no command to run"
    assert shown == played, "If the new output is right, run this test with UPDATE_MANUAL=1"


def _play(block):
    language, title, body = block.groups()
    if title:
        write(title, body)
    if language != "console":
        return block[0]
    commands = re.findall(r"^\$ (.*)$", body, re.MULTILINE)
    return "```console\n" + "".join(f"$ {command}\n{_output(command)}" for command in commands) + "```"


def _output(command):
    program, *arguments = shlex.split(command)
    ran = engine(*arguments) if program == "engine" else shell(command)
    return _DECISION_ID.sub("<id>", ran.err + ran.out)
