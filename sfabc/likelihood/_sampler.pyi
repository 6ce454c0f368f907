from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from sfabc.likelihood.alignment import Alignment
from sfabc.priors import Prior
from sfabc.substitution import Substitution

PARAMETERS: tuple[str, ...]
COLUMNS: tuple[str, ...]
CATEGORIES: int
MOST_LEVELS: int

class Genealogy:
    parent: NDArray[np.intc]
    height: NDArray[np.float64]
    length: NDArray[np.float64]
    log_likelihood: float

class Sampler:
    def __init__(
        self,
        alignment: Alignment,
        substitution: Substitution,
        parameters: Mapping[str, tuple[float, Prior, float]],
        relaxed: bool,
        levels: int,
        seed: int,
        stream: int,
    ) -> None: ...
    def run(self, sweeps: int) -> NDArray[np.float64]: ...
    def genealogy(self, best: bool = False) -> Genealogy: ...
    def temperatures(self) -> list[float]: ...
    def swap_rates(self) -> list[float]: ...

def fit_clock(
    alignment: Alignment, substitution: Substitution, kappa: float, gamma_shape: float, mu: float
) -> tuple[float, Genealogy]: ...
