"""Effective population size and mutation rate from the site frequencies of pooled, serial samples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sfabc.version import __version__ as __version__

if TYPE_CHECKING:
    from sfabc.counts import SiteCounts as SiteCounts
    from sfabc.errors import InputError as InputError
    from sfabc.estimators import clock_test as clock_test
    from sfabc.estimators import estimate as estimate
    from sfabc.estimators import estimate_theta as estimate_theta
    from sfabc.priors import Prior as Prior
    from sfabc.readers import read as read
    from sfabc.result import ClockTest as ClockTest
    from sfabc.result import Estimate as Estimate
    from sfabc.result import Notice as Notice
    from sfabc.result import Result as Result
    from sfabc.simulation import Simulation as Simulation
    from sfabc.simulation import simulate as simulate
    from sfabc.statistics import observed_statistics as observed_statistics
    from sfabc.statistics import simulate_statistics as simulate_statistics

# Modules load on first use, so that `import sfabc` costs next to nothing.
_HOMES = {
    "ClockTest": "result",
    "Estimate": "result",
    "InputError": "errors",
    "Notice": "result",
    "Prior": "priors",
    "Result": "result",
    "Simulation": "simulation",
    "SiteCounts": "counts",
    "clock_test": "estimators",
    "estimate": "estimators",
    "estimate_theta": "estimators",
    "observed_statistics": "statistics",
    "read": "readers",
    "simulate": "simulation",
    "simulate_statistics": "statistics",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sfabc' has no attribute {name!r}")
    return getattr(import_module(f"sfabc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
