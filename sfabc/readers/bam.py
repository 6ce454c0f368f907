"""The container around BAM records: its header and its end."""

import gzip
import os
import struct
import zlib
from collections.abc import Generator, Iterator
from typing import IO

from sfabc.errors import InputError
from sfabc.readers.text import open_bytes

CHUNK = 1 << 20

_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_CRAM_END = bytes.fromhex("0f000000ffffffff0fe0454f4600000000010005bdd94f0001000606010001000100ee63014b")


def check_end(path: str) -> None:
    """A whole BGZF or CRAM 3 file ends with a marker, so truncation shows before any counting."""
    with open_bytes(path, unzip=False) as raw:
        start = raw.read(16)
        marker = _CRAM_END if start[:5] == b"CRAM\3" else _BGZF_END if _is_bgzf(start) else b""
        raw.seek(max(raw.seek(0, os.SEEK_END) - len(marker), 0))
        if raw.read() != marker:
            raise InputError("the file is truncated: its end-of-file marker is missing", path)


def contig_lengths(path: str) -> list[tuple[str, int]]:
    with open_bytes(path) as stream:
        return _header(stream)


def records(path: str) -> Generator[bytes, None, None]:
    """The alignment records, in pieces that may end anywhere. zlib releases the GIL, so threads run in parallel."""
    with open_bytes(path) as stream:
        _header(stream)
        skip = stream.tell()
    with open_bytes(path, unzip=False) as raw:
        for piece in _blocks(raw):
            yield piece[skip:]
            skip = max(skip - len(piece), 0)


def _blocks(raw: IO[bytes]) -> Iterator[bytes]:
    """BGZF blocks state their size, so each takes one call: a quarter less work than through the gzip module."""
    while _is_bgzf(start := raw.read(18)):
        size = int.from_bytes(start[16:], "little") + 1
        yield zlib.decompress(start + raw.read(max(size - len(start), 0)), 31, 1 << 16)
    raw.seek(-len(start), os.SEEK_CUR)
    rest = raw if start.startswith(b"BAM") else gzip.GzipFile(fileobj=raw)
    while piece := rest.read(CHUNK):
        yield piece


def _is_bgzf(start: bytes) -> bool:
    return start[:2] == _BGZF_END[:2] and start[10:16] == _BGZF_END[10:16]


def _header(stream: IO[bytes]) -> list[tuple[str, int]]:
    def take(size: int) -> bytes:
        data = b"".join(stream.read(min(CHUNK, size - done)) for done in range(0, size, CHUNK))
        if len(data) < size:
            raise InputError("the BAM header is truncated or damaged")
        return data

    def count() -> int:
        (value,) = struct.unpack("<i", take(4))
        if value < 0:
            raise InputError("the BAM header is damaged")
        return int(value)

    take(4)
    take(count())
    return [(take(count()).rstrip(b"\0").decode(errors="backslashreplace"), count()) for _ in range(count())]
