"""Effective population size and mutation rate from the site frequencies of pooled, serial samples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sfabc.version import __version__ as __version__

if TYPE_CHECKING:
    from sfabc.counts import SiteCounts as SiteCounts
    from sfabc.errors import InputError as InputError
    from sfabc.readers import read as read
    from sfabc.result import Result as Result

# Modules load on first use, so that `import sfabc` costs next to nothing.
_HOMES = {
    "InputError": "errors",
    "Result": "result",
    "SiteCounts": "counts",
    "read": "readers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sfabc' has no attribute {name!r}")
    return getattr(import_module(f"sfabc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
