"""Seeds, threads and progress for one call."""

import hashlib
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

from sfabc.errors import whole

Item = TypeVar("Item")
Value = TypeVar("Value")

Progress = Callable[[str, float], None]
"""Called in the caller's thread with the name of a stage and the fraction of it that is done."""


def choose_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that the result will record."""
    return secrets.randbits(31) if seed is None else whole("seed", seed, 0, 2**63 - 1)


def derive_seed(seed: int, name: str) -> int:
    """A seed for one named part of a job, whatever the other parts are. Any JSON reader can hold it exactly."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()[:6])


class Workers:
    """Runs short jobs that release the GIL. Jobs carry their own random streams, so threads do not change results."""

    def __init__(self, threads: int = 1, progress: Progress | bool = False) -> None:
        self.threads = whole("threads", threads, 1, 1024)
        self._bar = progress is True
        self.report: Progress = progress if callable(progress) else _draw_bar if progress else lambda *_: None
        self._pool = ThreadPoolExecutor(self.threads) if self.threads > 1 else None

    def map(self, job: Callable[[Item], Value], items: Iterable[Item], stage: str | None = None) -> list[Value]:
        """Results in order. Ctrl-C takes effect between jobs, so each should last a fraction of a second."""
        todo = list(items)
        done = []
        for value in (self._pool.map if self._pool else map)(job, todo):
            done.append(value)
            if stage:
                self.report(stage, len(done) / len(todo))
        return done

    @contextmanager
    def part(self, done: float, share: float) -> Iterator[None]:
        """Reports the work inside as `share` of its stage, with `done` before it."""
        outer = self.report
        self.report = lambda stage, fraction: outer(stage, done + share * fraction)
        try:
            yield
        finally:
            self.report = outer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._bar:
            sys.stderr.write(f"\r{'':64}\r")


def _draw_bar(stage: str, fraction: float) -> None:
    sys.stderr.write(f"\r{stage:<24} [{'#' * round(30 * fraction):<30}] {fraction:4.0%}")
    sys.stderr.flush()
