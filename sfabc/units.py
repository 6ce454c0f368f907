"""From a method's result to the user's."""

import dataclasses
from typing import Any, Self

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.errors import positive, whole
from sfabc.options import Options
from sfabc.result import Estimate, Notice, Result


@dataclasses.dataclass(frozen=True)
class Units:
    """Methods work with a haploid N in the time unit. This converts to and from the user's N."""

    ploidy: int = 1
    generation_time: float | None = None

    @classmethod
    def check(cls, ploidy: int, generation_time: float | None) -> Self:
        time = None if generation_time is None else positive("generation_time", generation_time)
        return cls(whole("ploidy", ploidy, 1, 64), time)

    @property
    def factor(self) -> float:
        return self.ploidy * (self.generation_time or 1)

    def haploid(self, options: Options) -> Options:
        priors = {name: prior.scaled(self.factor) if name == "N" else prior for name, prior in options.priors.items()}
        return dataclasses.replace(options, priors=priors)

    def finish(self, result: Result, data: SiteCounts, settings: dict[str, Any]) -> Result:
        unit = data.time_unit
        per = f"per {unit.removesuffix('s')}"
        size = "individuals" if self.generation_time else f"{unit} (effective size x generation time)"
        names = {"N": size, "mu": f"substitutions per site {per}", "theta": "per site", "growth": per}

        def convert(name: str, value: Any) -> Any:
            return value / self.factor if value is not None and name.partition("_")[0] == "N" else value

        return Result(
            {name: Estimate(*(convert(name, x) for x in vars(e).values())) for name, e in result.parameters.items()},
            {name: names.get(name.partition("_")[0], "") for name in result.parameters},
            reader_notices(data) + result.warnings,
            result.diagnostics,
            result.settings | settings | vars(self) | {"time_unit": unit, "times": np.asarray(data.times).tolist()},
            {name: convert(name, draws) for name, draws in result.samples.items()},
        )


def reader_notices(data: SiteCounts) -> list[Notice]:
    return [Notice(**notice) for notice in data.provenance.get("notices", [])]
