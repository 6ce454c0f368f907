"""The model that a user asks for, checked once."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from sfabc._core import MAX_BLOCKS
from sfabc.counts import SiteCounts
from sfabc.errors import InputError, between, one_of, positive, whole
from sfabc.priors import Prior, PriorLike, read_priors
from sfabc.substitution import Substitution

POPULATIONS = ("constant", "exponential", "per-timepoint")
CLOCKS = ("strict", "per-interval", "relaxed")
LINKAGES = ("unknown", "clonal", "segments")
MAX_CHANGING = 24  # timepoints, when each has a parameter of its own


@dataclasses.dataclass(frozen=True)
class Options:
    substitution: Substitution
    population: str
    clock: str
    linkage: str | int
    mu: float | None
    priors: dict[str, Prior]
    deletions: bool
    floor: float | None
    error_rate: float | None

    @classmethod
    def check(
        cls,
        data: SiteCounts,
        substitution: str,
        *,
        population: str = "constant",
        clock: str = "strict",
        linkage: str | int | None = None,
        mu: float | None = None,
        priors: Mapping[str, PriorLike] | None = None,
        deletions: bool = False,
        floor: float | None = None,
        error_rate: float | None = None,
    ) -> Self:
        if not isinstance(data, SiteCounts):
            raise InputError(f"data must be a SiteCounts, as sfabc.read returns, not {type(data).__name__}")
        if linkage is None:
            linkage = "clonal" if data.exact else "unknown"
        options = cls(
            Substitution.parse(substitution),
            one_of("population", population, POPULATIONS),
            one_of("clock", clock, CLOCKS),
            one_of("linkage", linkage, LINKAGES)
            if isinstance(linkage, str)
            else whole("linkage, as a number of segments,", linkage, 1, MAX_BLOCKS),
            None if mu is None else positive("mu", mu),
            read_priors(priors),
            bool(deletions),
            None if floor is None else between("floor", floor, 0.001, 0.3),
            None if error_rate is None else between("error_rate", error_rate, 0, 0.15),
        )
        if data.exact and (floor, error_rate) != (None, None):
            raise InputError("floor and error_rate are for read counts, and these counts are exact")
        if options.linkage == "segments" and len(data.contigs) < 2:
            raise InputError("linkage 'segments' makes each contig a segment, and there is only one: give a number")
        if mu is not None and ("mu" in options.priors or options.clock == "per-interval"):
            raise InputError("a known mu goes with neither a prior for mu nor clock 'per-interval'")
        if options.changing and len(data.times) < 2:
            raise InputError("parameters that change over time need at least two timepoints")
        if options.clock == "per-interval" and len(data.times) < 3:
            raise InputError("clock 'per-interval' needs at least three timepoints: two have only one interval")
        if options.piecewise and len(data.times) > MAX_CHANGING:
            raise InputError(f"a parameter per timepoint or interval is limited to {MAX_CHANGING} timepoints")
        return options

    @property
    def piecewise(self) -> bool:
        return self.population == "per-timepoint" or self.clock == "per-interval"

    @property
    def changing(self) -> bool:
        return self.piecewise or self.population == "exponential"

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "substitution": str(self.substitution)}
