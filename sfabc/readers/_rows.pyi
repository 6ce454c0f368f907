import numpy as np
from numpy.typing import NDArray

def parse(text: bytes, rows: int, delimiter: int, indices: list[bool | dict[str, int]]) -> NDArray[np.float64] | None:
    """The used columns of plain rows, or None if any row needs a closer look. Delimiter 0 is white space.

    Each column is left out (False), a number (True), or text, for which a dictionary gives the number.
    """

def format_rows(prefix: str, numbers: NDArray[np.int64]) -> str:
    """One line per row: the prefix, then a tab before each number. None may be negative."""
