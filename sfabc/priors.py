"""Priors for N and mu."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Self

from sfabc.errors import InputError, one_of, positive


@dataclasses.dataclass(frozen=True)
class Prior:
    """The density of x = log(value): exp(tilt x - precision (x - mean)^2 / 2) between `lower` and `upper`.

    Make one with `log_uniform`, `uniform` or `log_normal`.
    """

    mean: float = 0.0
    precision: float = 0.0
    tilt: float = 0.0
    lower: float = -math.inf
    upper: float = math.inf

    @classmethod
    def log_uniform(cls, low: float, high: float) -> Self:
        """Density 1 / value from `low` to `high`."""
        if positive("a prior's lower end", low) >= positive("a prior's upper end", high):
            raise InputError(f"a prior's lower end must be under its upper end, not {low!r} and {high!r}")
        return cls(lower=math.log(low), upper=math.log(high))

    @classmethod
    def uniform(cls, low: float, high: float) -> Self:
        """Flat from `low`, which may be 0, to `high`."""
        if low == 0:
            return cls(tilt=1.0, upper=math.log(positive("a prior's upper end", high)))
        return dataclasses.replace(cls.log_uniform(low, high), tilt=1.0)

    @classmethod
    def log_normal(cls, median: float, sigma: float) -> Self:
        """`sigma` is the standard deviation of the natural logarithm."""
        return cls(math.log(positive("a prior's median", median)), positive("a prior's sigma", sigma) ** -2)

    @classmethod
    def parse(cls, text: str) -> Self:
        """From `log-uniform:LOW,HIGH`, `uniform:LOW,HIGH` or `log-normal:MEDIAN,SIGMA`."""
        family, _, numbers = text.partition(":")
        makers = {"log-uniform": cls.log_uniform, "uniform": cls.uniform, "log-normal": cls.log_normal}
        make = makers[one_of("a prior's family", family.strip().replace("_", "-"), makers)]
        try:
            first, second = map(float, numbers.split(","))
        except ValueError:
            raise InputError(f"a prior needs two numbers, as in log-uniform:100,1e5, not {text!r}") from None
        return make(first, second)

    def scaled(self, factor: float) -> Self:
        """The prior of value x factor."""
        shift = math.log(factor)
        return dataclasses.replace(self, mean=self.mean + shift, lower=self.lower + shift, upper=self.upper + shift)


PAPER = {"N": Prior(), "mu": Prior(tilt=1.0)}
"""Wu & Rodrigo's: 1 / N, and flat in mu."""

PriorLike = Prior | str | tuple[float, float]


def read_priors(priors: Mapping[str, PriorLike] | None) -> dict[str, Prior]:
    """The user's priors by parameter. A pair of numbers is log-uniform."""
    if not isinstance(priors, Mapping | None):
        raise InputError("priors must be a mapping such as {'N': (100, 1e5)}")
    chosen = {}
    for name, prior in (priors or {}).items():
        if isinstance(prior, str):
            prior = Prior.parse(prior)
        elif isinstance(prior, tuple | list) and len(prior) == 2:
            prior = Prior.log_uniform(*prior)
        elif not isinstance(prior, Prior):
            raise InputError(f"the prior of {name} must be a Prior, its text or a (low, high) pair, not {prior!r}")
        chosen[one_of("a prior's parameter", name, PAPER)] = prior
    return chosen
