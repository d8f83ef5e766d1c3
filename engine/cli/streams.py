"""Results go to stdout, errors and progress to stderr."""

import io
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from engine.text import printable

QUIET_SECONDS = 0.7  # work that ends sooner shows no progress
_TICK_SECONDS = 0.2
_CLEAR_LINE = "\r\x1b[K"


def prepare() -> None:
    """Write UTF-8 to pipes and files whatever the locale, and never fail on a character."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="replace")


def say(text: str) -> None:
    """Print a result."""
    _write(sys.stdout, text)


def warn(text: str) -> None:
    """Print an error or a note."""
    _write(sys.stderr, text)


def wants_colour() -> bool:
    """Whether results may be coloured."""
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Gives a function to call with each step. On a terminal, long work shows the latest one and the time so far."""
    steps = ["Starting"]
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield steps.append
        return
    finished = threading.Event()
    ticker = threading.Thread(target=_tick, args=(steps, finished), daemon=True)
    ticker.start()
    try:
        yield steps.append
    finally:
        finished.set()
        ticker.join()


def _tick(steps: list[str], finished: threading.Event) -> None:
    started = time.monotonic()
    if finished.wait(QUIET_SECONDS):
        return
    while not finished.is_set():
        line = f"{time.monotonic() - started:.0f} s  {printable(steps[-1])}"
        # With wrapping off, a line of wide characters still takes one row, which the next tick clears.
        sys.stderr.write(f"{_CLEAR_LINE}\x1b[?7l{line[: shutil.get_terminal_size().columns - 1]}\x1b[?7h")
        sys.stderr.flush()
        finished.wait(_TICK_SECONDS)
    sys.stderr.write(_CLEAR_LINE)
    sys.stderr.flush()


def _write(stream: TextIO, text: str) -> None:
    try:
        stream.write(text if text.endswith("\n") or not text else text + "\n")
        stream.flush()
    except BrokenPipeError:
        # The reader has seen enough (`| head`). The exit code must still be the verdict's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
