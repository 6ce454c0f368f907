"""Trees as text."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def newick(parent: NDArray[np.intc], length: NDArray[np.float64], names: Sequence[str]) -> str:
    """Tips come first, in the order of `names`, and each node before its parent."""
    below: list[list[str]] = [[] for _ in parent]
    for node, above in enumerate(parent[:-1]):
        text = _label(names[node]) if node < len(names) else f"({','.join(below[node])})"
        below[node].clear()
        below[above].append(f"{text}:{length[node]:.8g}")
    return f"({','.join(below[-1])});"


def _label(name: str) -> str:
    """An underscore is quoted too: outside quotes it stands for a blank."""
    return name if re.fullmatch(r"[A-Za-z0-9.|/-]+", name) else "'" + name.replace("'", "''") + "'"
