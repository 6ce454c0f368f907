"""The one exception for bad input, and the checks that every entry point makes of its options."""

import math
import numbers
import os
from collections.abc import Collection
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Data or options that cannot be used. The message names the file and the line, where there are any."""

    def __init__(self, cause: str, path: str | os.PathLike[str] | None = None, line: int | None = None) -> None:
        super().__init__(cause, path, line)
        self.cause = cause
        self.path = None if path is None else os.fspath(path)
        self.line = line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.path, None if self.line is None else f"line {self.line}"]))
        return f"{place}: {self.cause}" if place else self.cause


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """The choice that `value` spells, in any letter case."""
    for choice in choices:
        if isinstance(value, str) and value.lower() == choice.lower():
            return choice
    raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def whole(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def between(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def optional(module: str, extra: str) -> ModuleType:
    """Imports a module that sfabc can do without, or says how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {error.name}: install it, or sfabc with the extra [{extra}]") from error
