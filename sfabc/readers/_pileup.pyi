from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

FATES: tuple[str, ...]

class OutOfOrder(Exception): ...

class Pileup:
    def __init__(
        self,
        windows: Sequence[tuple[int, int]],
        references: Sequence[bytes],
        min_base_quality: int,
        min_mapping_quality: int,
        keep_duplicates: bool,
        assume_sorted: bool,
        max_sites: int,
    ) -> None: ...
    def feed(self, data: bytes | bytearray) -> int:
        """Counts the whole records at the start of `data`, and returns the number of bytes used."""

    def fates(self) -> dict[str, int]: ...
    def export(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64], NDArray[np.int32]]:
        """Site keys, their counts, the rows of the variable sites, and their (strand, zone, base) evidence."""
