"""Opening files, and the spellings of numbers."""

import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from sfabc.errors import InputError

_GROUPED = re.compile(r"[1-9]\d{0,2}([, '\u2019\u00a0\u202f])\d{3}(\1\d{3})*(\.\d+)?")


@contextmanager
def open_bytes(path: str, *, unzip: bool = True) -> Iterator[IO[bytes]]:
    """The file's content. A failure to read it, inside the block too, becomes an InputError."""
    if "\0" in path:
        raise InputError(f"{shown(path)} is not a file name")
    try:
        with open(path, "rb") as raw:
            if not raw.seekable():
                raise InputError("a pipe cannot be read: save its content to a file", path)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if unzip and raw.peek(2)[:2] == b"\x1f\x8b" else raw
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the compressed file is truncated or damaged", path) from None
    except OSError as error:
        raise InputError(f"cannot read the file ({error.strerror or error})", path) from None


@contextmanager
def open_text(path: str) -> Iterator[IO[str]]:
    with open_bytes(path) as raw, io.TextIOWrapper(raw, "utf-8-sig", "backslashreplace") as text:
        yield text


@contextmanager
def located(path: str | None, line: int | None = None) -> Iterator[None]:
    """Gives a place to an InputError that has none."""
    try:
        yield
    except InputError as error:
        if error.path is not None:
            raise
        raise InputError(error.cause, path, error.line or line) from None


def shown(text: str) -> str:
    """User's text for a message, cut short."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listing(names: list[str]) -> str:
    return ", ".join(map(shown, names[:6])) + (", ..." if len(names) > 6 else "")


def number(text: str, what: str, *, whole: bool = False, grouped: bool = False) -> float:
    """A number with a decimal point or comma. 1,234 is ambiguous, unless `whole` or `grouped` makes it 1234."""
    plain = text.strip().replace("\u2212", "-")
    if whole and re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+", plain):
        raise InputError(f"{what} {shown(text)} is ambiguous: write it without a point")
    if digits := _GROUPED.fullmatch(plain):
        if not (whole or grouped) and digits[1] == "," and not digits[2] and not digits[3]:
            raise InputError(f"{what} {shown(text)} is ambiguous: use a decimal point and no thousands separator")
        plain = plain.replace(digits[1], "")
    try:
        value = math.nan if "_" in plain else float(plain.removesuffix("%").replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (whole and not value.is_integer()):
        raise InputError(f"{what} must be a {'whole ' if whole else ''}number, not {shown(text)}")
    return value / 100 if plain.endswith("%") else value
