from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

TILE: int
MAX_BLOCKS: int
MAX_DIMENSION: int
MAX_ERAS: int
MAX_GENOMES: int
SIZES: int
PLACES: dict[str, int]

class Core:
    parameters: int
    statistics: int
    def __init__(self, design: object, layout: object = None) -> None: ...
    def describe(self, counts: ArrayLike, scale: ArrayLike | None = None) -> NDArray[np.float32]: ...
    def simulate_statistics(
        self, parameters: ArrayLike, out: NDArray[np.float32], seed: int, stream: int, scale: ArrayLike | None = None
    ) -> None: ...
    def simulate(self, parameters: ArrayLike, seed: int, stream: int, bases: NDArray[np.uint8]) -> dict[str, Any]: ...
    def evolve(
        self,
        parameters: ArrayLike,
        parent: ArrayLike,
        length: ArrayLike,
        bases: NDArray[np.uint8],
        seed: int,
        stream: int,
    ) -> None: ...
    def decode(self, model: object, points: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
    def advance(
        self, model: object, kernel: object, start: ArrayLike, draws: int, thin: int, seed: int, stream: int
    ) -> tuple[NDArray[np.float64], int]: ...
