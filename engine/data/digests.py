"""Hashes inputs in a thread of its own, while the database scans them."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engine.data.limits import MEGABYTE


def blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as stream:
        while block := stream.read(MEGABYTE):
            yield block


class Hasher:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(max_workers=1)
        self._closed = threading.Event()

    def start(self, content: Iterable[bytes | memoryview]) -> Callable[[], str]:
        """Begins to hash, and returns a function that waits for the SHA-256."""
        return self._pool.submit(self._hash, content).result

    def finish(self) -> None:
        self._pool.shutdown()

    def close(self) -> None:
        """Abandons whatever is not yet hashed."""
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)

    def _hash(self, content: Iterable[bytes | memoryview]) -> str:
        digest = hashlib.sha256()
        for block in content:
            if self._closed.is_set():
                raise InterruptedError
            digest.update(block)
        return digest.hexdigest()
