"""The keywords of `read`, checked once."""

import dataclasses
import os
import re
from typing import Any, Self

import numpy as np

from sfabc.counts import MAX_COUNT
from sfabc.errors import InputError, between, one_of, whole

MAX_POSITION = 2**31 - 1  # as in BAM
MAX_SITES = 50_000_000  # covered sites


@dataclasses.dataclass(frozen=True)
class Options:
    """See docs/inputs.md."""

    time_pattern: str | None = None
    dates: str | None = None
    time_unit: str | None = None
    dated: bool | str | None = True
    group: str | None = None
    sample: str | None = None
    genomes: Any = None
    min_frequency: Any = None
    exact: bool = False
    depth: int | None = None
    coverage: str | None = None
    length: int | None = None
    all_sites: bool = False
    zero_based: bool = False
    reference: str | None = None
    region: tuple[str, ...] = ()
    mask: str | None = None
    codon_positions: tuple[int, ...] = ()
    min_base_quality: int = 20
    min_mapping_quality: int = 20
    duplicates: str = "auto"
    screen: bool = True
    control: str | None = None
    threads: int = 1

    @classmethod
    def checked(cls, keywords: dict[str, Any]) -> Self:
        """None stands for the default, except in `dated`."""
        given = {}
        for name, value in keywords.items():
            if name not in _CHECKS:
                raise InputError(f"{name} is not an option; the options are {', '.join(_CHECKS)}")
            if value is not None or name == "dated":
                given[name] = _CHECKS[name](name, value)
        options = cls(**given)
        if options.dates and options.time_pattern:
            raise InputError("give dates or time_pattern, not both")
        if options.all_sites and (options.length or options.coverage):
            raise InputError("all_sites says that absent sites are missing, so it cannot go with length or coverage")
        return options


def file_name(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a file name, not {value!r}")
    return os.fsdecode(value)


def _text(name: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise InputError(f"{name} must be text, not {value!r}")
    return str(value).strip()


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def _pattern(name: str, value: Any) -> str:
    pattern = value.pattern if isinstance(value, re.Pattern) else value
    try:
        return re.compile(_text(name, pattern) and pattern).pattern
    except (re.error, TypeError, OverflowError) as error:
        raise InputError(f"{name} is not a regular expression: {error}") from None


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) or np.ndim(value) else [value]


def _codon_positions(name: str, value: Any) -> tuple[int, ...]:
    digits = re.sub(r"[ ,+]", "", "".join(map(str, _several(value))))
    if not re.fullmatch("[123]+", digits):
        raise InputError(f"{name} must be some of 1, 2 and 3, not {value!r}")
    return tuple(sorted(set(map(int, digits))))


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(["dates", "coverage", "reference", "mask", "control"], file_name),
    **dict.fromkeys(["time_unit", "group", "sample"], _text),
    **dict.fromkeys(["exact", "all_sites", "zero_based", "screen"], _flag),
    **dict.fromkeys(["min_base_quality", "min_mapping_quality"], lambda name, value: whole(name, value, 0, 255)),
    "time_pattern": _pattern,
    "dated": lambda name, value: value if value in (None, "if-clear") else _flag(name, value),
    "genomes": lambda name, value: [None if n is None else whole(name, n, 1, MAX_COUNT) for n in _several(value)],
    "min_frequency": lambda name, value: [between(name, f, 0, 0.499) for f in _several(value)],
    "depth": lambda name, value: whole(name, value, 1, MAX_COUNT),
    "length": lambda name, value: whole(name, value, 1, MAX_SITES),
    "region": lambda name, value: tuple(_text(name, region) for region in _several(value)),
    "codon_positions": _codon_positions,
    "duplicates": lambda name, value: one_of(name, value, ["auto", "drop", "keep"]),
    "threads": lambda name, value: whole(name, value, 1, 1024),
}
