"""Many analyses in one call, on any executor."""

import contextlib
import dataclasses
import hashlib
import inspect
import json
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from sfabc import outputs
from sfabc.counts import SiteCounts
from sfabc.display import cell_text, data_frame, html_table
from sfabc.errors import InputError, whole
from sfabc.estimators import estimate
from sfabc.files import PathLike, make_folder, write_files
from sfabc.parts import MAX_PARTS, Part
from sfabc.readers.delimited import guarded
from sfabc.result import Result, plain
from sfabc.running import Progress, Workers, choose_seed, derive_seed

TABLE = "results.tsv"
COLUMNS = ("group", "parameter", "estimate", "lower", "upper", "unit", "warnings", "error")


@dataclasses.dataclass(frozen=True, eq=False)
class Cohort:
    """By group, in the order given: a result, or the message of what went wrong."""

    outcomes: dict[str, Result | str]

    @property
    def results(self) -> dict[str, Result]:
        return {name: found for name, found in self.outcomes.items() if isinstance(found, Result)}

    @property
    def errors(self) -> dict[str, str]:
        return {name: found for name, found in self.outcomes.items() if isinstance(found, str)}

    def rows(self) -> list[dict[str, Any]]:
        """One for each group and parameter, and one for each group that failed."""
        rows, blank = [], dict.fromkeys(COLUMNS)
        for name, found in self.outcomes.items():
            if isinstance(found, str):
                rows.append(blank | {"group": name, "error": found})
            else:
                codes = ",".join(notice.code for notice in found.warnings)
                rows += [blank | row | {"group": name, "warnings": codes} for row in found.rows()]
        return rows

    def to_pandas(self) -> Any:
        return data_frame(self.rows(), COLUMNS)

    def to_dict(self) -> dict[str, Any]:
        return {"groups": {name: result.to_dict() for name, result in self.results.items()}, "errors": self.errors}

    def to_tsv(self) -> str:
        """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
        return "".join("\t".join(map(_cell, row)) + "\n" for row in [COLUMNS, *(row.values() for row in self.rows())])

    def coverage(self, **truth: float) -> dict[str, float]:
        """The share of groups whose interval holds each true value. A group that failed counts as a miss."""
        results = self.results.values()
        return {name: sum(r[name].covers(x) for r in results) / len(self.outcomes) for name, x in truth.items()}

    def __str__(self) -> str:
        return self.to_tsv().removesuffix("\n")

    def _repr_html_(self) -> str:
        return html_table(COLUMNS, *(map(cell_text, row.values()) for row in self.rows()))


def estimate_many(
    parts: Mapping[str, Part],
    estimator: Callable[..., Result] = estimate,
    *,
    seed: int | None = None,
    threads: int = 1,
    executor: Executor | None = None,
    out: PathLike | None = None,
    reports: bool = True,
    overwrite: bool = False,
    progress: Progress | bool = False,
    **options: Any,
) -> Cohort:
    """Runs `estimator(data, **options)` on each part: SiteCounts, or a function that returns them.

    A group's numbers depend on `seed` and its name alone. With `out`, each group is saved to a folder of its own as it
    finishes, and the same call takes up the finished ones again.
    """
    if not isinstance(parts, Mapping) or not all(isinstance(name, str) for name in parts):
        raise InputError("parts must map names to data, as read_groups, windows, genes and replicates do")
    whole("the number of parts", len(parts), 1, MAX_PARTS)
    inspect.signature(estimator).bind(None, seed=0, progress=False, **options)
    seed = None if seed is None else choose_seed(seed)
    request = json.dumps(plain([getattr(estimator, "__name__", ""), seed, options]), sort_keys=True, default=str)
    job = _Job(estimator, options, seed, hashlib.sha256(request.encode()).hexdigest(), reports, overwrite)
    folders = dict.fromkeys(parts) if out is None else _folders(Path(out), list(parts), job)

    outcomes: dict[str, Any] = dict.fromkeys(parts)
    stop = threading.Event()

    def unless_stopped(*_: object) -> None:
        if stop.is_set():
            raise CancelledError

    with Workers(threads, progress) as workers, contextlib.ExitStack() as stack:
        pool = executor or stack.enter_context(ThreadPoolExecutor(workers.threads))
        stack.callback(stop.set)
        futures: dict[Future[Result], str] = {}
        stack.callback(lambda: [future.cancel() for future in futures if not future.done()])
        for name, part in parts.items():
            futures[pool.submit(job.run, name, part, folders[name], executor is None and unless_stopped)] = name
        for done, future in enumerate(as_completed(futures), 1):
            try:
                outcomes[futures[future]] = future.result()
            except Exception as error:  # whatever befell one group, the others stand
                outcomes[futures[future]] = str(error) if isinstance(error, InputError) else repr(error)
            workers.report("analysing the groups", done / len(futures))
    cohort = Cohort(outcomes)
    if out is not None:
        write_files({Path(out, TABLE): cohort.to_tsv().encode()}, overwrite=True)
    return cohort


@dataclasses.dataclass(frozen=True, eq=False)
class _Job:
    estimator: Callable[..., Result]
    options: dict[str, Any]
    seed: int | None
    request: str  # a checksum of the three above
    reports: bool
    overwrite: bool

    def run(self, name: str, part: Part, folder: Path | None, progress: Progress | bool) -> Result:
        data = part if isinstance(part, SiteCounts) else part()
        if folder and not self.overwrite and (folder / outputs.RESULT).exists():
            if outputs.read_json(folder)["inputs"]["counts_sha256"] != outputs.checksum(data):
                raise InputError("the stored result is for other data: remove it, or ask to overwrite", folder)
            return outputs.load(folder)
        seed = None if self.seed is None else derive_seed(self.seed, name)
        result = self.estimator(data, seed=seed, progress=progress, **self.options)
        result.settings.update(group=name, request=self.request)
        if folder:  # without a result.json, what lies there is a killed run's
            outputs.save(result, folder, data, report=self.reports, title=name, overwrite=True)
        return result


def _folders(out: Path, names: list[str], job: _Job) -> dict[str, Any]:
    """A folder for each group, once it is clear that nothing of another run is in the way."""
    make_folder(out)
    # The checksum keeps apart names that differ only in case, or in characters that no file name can hold.
    folders = {
        name: out / f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:60] or 'group'}-{derive_seed(0, name):012x}"
        for name in names
    }
    if job.overwrite:
        return folders
    for folder in folders.values():
        if (folder / outputs.RESULT).exists() and outputs.read_json(folder)["settings"].get("request") != job.request:
            raise InputError("the stored result has other settings: choose another place, or ask to overwrite", folder)
    if (out / TABLE).exists():
        header, *rows = (out / TABLE).read_text("utf-8", "replace").split("\n")
        starts = {row.partition("\t")[0] for row in rows if row}
        if header != "\t".join(COLUMNS) or not starts <= set(map(_cell, names)):
            raise InputError("the table is another run's: choose another place, or ask to overwrite", out / TABLE)
    return folders


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):
        return guarded(" ".join(value.split()))
    return "" if value is None else f"{value:.6g}"
