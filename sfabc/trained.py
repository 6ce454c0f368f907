"""Estimators that are trained once for a sampling design."""

import dataclasses
import io
import json
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from sfabc.abc.cells import Cells
from sfabc.counts import SiteCounts
from sfabc.engine import Engine
from sfabc.errors import InputError, positive
from sfabc.files import PathLike, write_files
from sfabc.layout import spectrum_layout
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.result import Estimate, Notice, Result, plain
from sfabc.running import Progress, Workers, choose_seed
from sfabc.substitution import DEFAULT
from sfabc.units import Units
from sfabc.version import __version__

# The weights in a file belong to the spectrum set and the order of coordinates. Changing either needs a new format.
FORMAT = 1


@dataclasses.dataclass(frozen=True, eq=False)
class Estimator:
    """Estimates N, mu and theta for any dataset of one design. Read-only, so threads may share one."""

    settings: dict[str, Any]
    _cells: Cells = dataclasses.field(repr=False)

    def estimate(self, data: SiteCounts) -> Result:
        """The result of `sfabc.estimate`, from the stored simulations. The same data always give the same numbers."""
        settings = self.settings
        if isinstance(data, SiteCounts) and data.exact != settings["exact"]:
            kinds = ("read counts", "exact counts")
            raise InputError(f"the estimator was trained on {kinds[not data.exact]}, and these are {kinds[data.exact]}")
        engine = _engine(data, settings["model"], 0, Workers())
        for name, (values, relative, absolute) in _traits(data, engine).items():
            trained = np.array(settings["design"][name])
            if trained.shape != values.shape or np.any(np.abs(values - trained) > absolute + relative * trained):
                raise InputError(
                    f"these data have another design than the estimator was trained for: {name} "
                    f"{_listed(values)}, not {_listed(trained)}; train one for them, or use sfabc.estimate"
                )
        engine.observation.require_variation(engine.options)
        result, held = self._cells.estimate(engine)
        own = {"method": "trained", "seed": settings["seed"], "trained_on": settings["ranges"]}
        result = Units(**settings["units"]).finish(result, data, own)

        found = [(low, result[name].estimate or low, high) for name, (low, high) in settings["ranges"].items()]
        if held and all(low <= value <= high for low, value, high in found):
            return result
        ranges = " and ".join(f"{name} from {low:g} to {high:g}" for name, (low, high) in settings["ranges"].items())
        extent = "near enough for an answer" if held else "or say too little to stay inside, so there is no answer"
        notice = Notice(
            "outside-training",
            f"These data lie outside what the estimator was trained on ({ranges}), {extent}. "
            "Train on wider ranges, or use sfabc.estimate.",
        )
        if held:
            return dataclasses.replace(result, warnings=[notice, *result.warnings])
        blank = dict.fromkeys(result.parameters, Estimate(None, None, None))
        others = [other for other in result.warnings if other.code != "poor-fit"]
        return Result(blank, result.units, [notice, *others], {"data": result.diagnostics["data"]}, result.settings)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """A NumPy archive of plain arrays and one JSON text."""
        header = json.dumps({"format": FORMAT, "version": __version__, "settings": self.settings})
        np.savez(content := io.BytesIO(), sfabc_estimator=np.array(header), **vars(self._cells))
        write_files({Path(path): content.getvalue()}, overwrite)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Nothing in the file is ever run as code."""
        try:
            with open(path, "rb") as handle, np.lib.npyio.NpzFile(handle, allow_pickle=False) as archive:
                header = json.loads(str(archive["sfabc_estimator"]))
                if header["format"] <= FORMAT:
                    arrays = {field.name: archive[field.name] for field in dataclasses.fields(Cells)}
                    return cls(header["settings"], Cells(**arrays))
        except OSError as error:
            raise InputError(f"cannot read the file ({error.strerror})", path) from None
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, NotImplementedError):
            raise InputError("this is not a saved sfabc estimator, or it is damaged", path) from None
        raise InputError(f"the estimator was saved by the newer sfabc {header['version']}: upgrade", path)


def train(
    data: SiteCounts,
    *,
    N: tuple[float, float],
    mu: tuple[float, float],
    substitution: str = DEFAULT,
    linkage: str | int | None = None,
    deletions: bool = False,
    floor: float | None = None,
    error_rate: float | None = None,
    ploidy: int = 1,
    generation_time: float | None = None,
    seed: int | None = None,
    threads: int = 1,
    progress: Progress | bool = False,
) -> Estimator:
    """Simulates the sampling design of `data` over these ranges. They say where to simulate, and are not a prior."""
    seed, units = choose_seed(seed), Units.check(ploidy, generation_time)
    ranges = {"N": _range("N", N), "mu": _range("mu", mu)}
    model = {
        "substitution": substitution,
        "linkage": linkage,
        "deletions": deletions,
        "floor": floor,
        "error_rate": error_rate,
    }
    with Workers(threads, progress) as workers:
        engine = _engine(data, model, seed, workers)
        if len(data.times) < 2:
            raise InputError("there is only one timepoint, which cannot separate N from mu")
        cells = Cells.train(engine, np.log(list(ranges.values())) + np.log([[units.factor], [1.0]]))
    design = {name: values for name, (values, _, _) in _traits(data, engine).items()}
    settings = {"ranges": ranges, "model": model, "units": units, "seed": seed, "exact": data.exact, "design": design}
    return Estimator(plain(settings), cells)


def _range(name: str, ends: tuple[float, float]) -> tuple[float, float]:
    if np.shape(ends) != (2,) or positive(f"the lowest {name}", ends[0]) >= positive(f"the highest {name}", ends[1]):
        raise InputError(f"{name} must be a range (low, high), not {ends!r}")
    return float(ends[0]), float(ends[1])


def _engine(data: SiteCounts, model: dict[str, Any], seed: int, workers: Workers) -> Engine:
    options = Options.check(data, **model)
    observation = observe(data, options, merge=True)
    return Engine(observation, options, spectrum_layout(observation.design), seed, workers)


def _traits(data: SiteCounts, engine: Engine) -> dict[str, tuple[np.ndarray, float, float]]:
    """What makes a design, each with the relative and absolute differences that do not make another."""
    design, layout = engine.design, engine.layout
    traits = {
        "times from the first sample": (data.times - data.times[0], 1e-6, 0.0),
        "genomes (0 is unknown)": (design.genomes, 0.0, 0.0),
        "sites": (np.diff(design.segment_end, prepend=0), 0.02, 0.0),
        "covered sites by pool and pair": (np.concatenate([layout.in_group, layout.in_class]), 0.02, 0.0),
        "base frequencies": (np.array(design.frequencies), 0.0, 0.05 + 2 / design.sites**0.5),
    }
    if design.depth is None or design.cutoff is None:
        complete = 1.0 if design.depth is None else (design.depth == design.filled).all(axis=1).mean()
        return traits | {"share of sites without gaps": (np.array([complete]), 0.0, 0.05)}
    inverse = (design.depth > 0) / design.depth.clip(1) / np.count_nonzero(design.depth, axis=0).clip(1)
    return traits | {
        "mean frequency floor": ((design.cutoff * inverse).sum(axis=0), 0.15, 0.0),
        "mean of 1 / depth": (inverse.sum(axis=0), 0.3, 3e-4),
    }


def _listed(values: np.ndarray) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:8]) + (", ..." if len(values) > 8 else "")
