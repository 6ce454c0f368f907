"""Names of substitution models."""

import dataclasses
from typing import Self

from sfabc.errors import one_of

NAMES = tuple(family + rates for family in ("JC69", "K80", "HKY", "F84") for rates in ("", "+G"))
DEFAULT = "HKY+G"


@dataclasses.dataclass(frozen=True)
class Substitution:
    family: str
    gamma: bool  # rates vary across sites

    @classmethod
    def parse(cls, name: str) -> Self:
        family, plus, _ = one_of("substitution", name, NAMES).partition("+")
        return cls(family, bool(plus))

    @property
    def has_kappa(self) -> bool:
        return self.family != "JC69"

    @property
    def equal_frequencies(self) -> bool:
        return self.family in ("JC69", "K80")

    def __str__(self) -> str:
        return self.family + "+G" * self.gamma
