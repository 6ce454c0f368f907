"""A result in a folder: JSON with its provenance, one log per chain, and the report."""

import dataclasses
import functools
import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.files import PathLike, make_folder, refuse_existing, write_files
from sfabc.result import Result, plain
from sfabc.version import __version__

FORMAT = 1
RESULT, REPORT = "result.json", "report.html"


def save(
    result: Result,
    folder: PathLike,
    data: SiteCounts | None = None,
    *,
    report: bool = True,
    title: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes result.json, chain-1.log and so on, and report.html. `data` adds checksums and the plots of the data."""
    folder = Path(folder)
    prepare(folder, overwrite)
    inputs = {} if data is None else _inputs(data)
    chains = len(next(iter(result.samples.values()), []))
    contents = {folder / f"chain-{chain + 1}.log": _log(result, chain) for chain in range(chains)}
    if report:
        from sfabc.report import render

        contents[folder / REPORT] = render(result, data, title, inputs.get("files", {})).encode()
    stored = {"format": FORMAT, **result.to_dict(), "chains": chains, "inputs": inputs}
    contents[folder / RESULT] = (json.dumps(stored, indent=2, allow_nan=False) + "\n").encode()
    outdated = set(_own_files(folder)) - set(contents)
    write_files(contents, overwrite)
    for path in outdated if overwrite else ():
        path.unlink()


def load(folder: PathLike) -> Result:
    """The result that `save` or `--out` wrote, with its samples."""
    stored = read_json(Path(folder))
    try:
        result, logs = Result.from_dict(stored), [Path(folder, f"chain-{i + 1}.log") for i in range(stored["chains"])]
        tables = [np.loadtxt(path, skiprows=2, ndmin=2) for path in logs]
        names = logs[0].read_text("utf-8").split("\n", 2)[1].split("\t")[1:] if logs else []
        samples = {name: np.stack([table[:, 1 + i] for table in tables]) for i, name in enumerate(names)}
    except (OSError, KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(f"the stored result is incomplete or damaged ({error})", folder) from None
    return dataclasses.replace(result, samples=samples)


def read_json(folder: Path) -> dict[str, Any]:
    try:
        stored = json.loads((folder / RESULT).read_bytes())
        if stored["format"] <= FORMAT:
            return stored
    except OSError as error:
        raise InputError(f"cannot read the file ({error.strerror})", folder / RESULT) from None
    except (KeyError, TypeError, ValueError):
        raise InputError("this is not a stored sfabc result", folder / RESULT) from None
    raise InputError(f"the result was stored by the newer sfabc {stored.get('version')}: upgrade", folder / RESULT)


def prepare(folder: Path, overwrite: bool) -> None:
    """Fails now, if writing there would fail after the work."""
    make_folder(folder)
    if not overwrite:
        refuse_existing(_own_files(folder))


def checksum(data: SiteCounts) -> str:
    """Of all that an estimator can see of the data."""
    arrays = [data.counts, data.times, data.deletions, data.min_frequency, data.contig, data.positions, data.suspect]
    arrays += [data.haplotypes.bases, data.haplotypes.times] if data.haplotypes else []
    digest = hashlib.sha256(repr((data.counts.shape, data.genomes, data.exact, data.time_unit)).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _own_files(folder: Path) -> list[Path]:
    logs = [path for path in folder.glob("chain-*.log") if path.stem[6:].isdecimal()]
    return [path for path in (folder / RESULT, folder / REPORT, *logs) if os.path.lexists(path)]


def _inputs(data: SiteCounts) -> dict[str, Any]:
    files: dict[str, str | None] = {}
    for path in data.provenance.get("files", []):
        try:
            status = os.stat(path)
            files[path] = _file_checksum(os.path.abspath(path), status.st_size, status.st_mtime_ns)
        except OSError:  # moved since it was read, which is no reason to lose the result
            files[path] = None
    return plain(data.provenance | {"files": files, "counts_sha256": checksum(data)})


@functools.lru_cache(256)
def _file_checksum(path: str, *state: int) -> str:
    """Windows of one genome share their files, so each is read once while its `state` lasts."""
    with open(path, "rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


def _log(result: Result, chain: int) -> bytes:
    """Tracer's format: a comment, a header, and rows that start with an evenly rising state."""
    columns = [draws[chain] for draws in result.samples.values()]
    states = np.arange(len(columns[0])) * result.diagnostics.get("thin", 1)
    header = f"# sfabc {__version__}; the burn-in has been removed\n" + "\t".join(["state", *result.samples])
    formats = ["%d"] + ["%s"] * len(columns)
    np.savetxt(text := io.BytesIO(), np.column_stack([states, *columns]), formats, "\t", header=header, comments="")
    return text.getvalue()
