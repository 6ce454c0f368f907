"""Effective population size and mutation rate from the site frequencies of pooled, serial samples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sfabc.version import __version__ as __version__

if TYPE_CHECKING:
    from sfabc import plots as plots
    from sfabc.cohort import Cohort as Cohort
    from sfabc.cohort import estimate_many as estimate_many
    from sfabc.counts import SiteCounts as SiteCounts
    from sfabc.errors import InputError as InputError
    from sfabc.estimators import clock_test as clock_test
    from sfabc.estimators import estimate as estimate
    from sfabc.estimators import estimate_theta as estimate_theta
    from sfabc.outputs import load as load
    from sfabc.outputs import save as save
    from sfabc.parts import genes as genes
    from sfabc.parts import replicates as replicates
    from sfabc.parts import windows as windows
    from sfabc.priors import Prior as Prior
    from sfabc.readers import read as read
    from sfabc.readers import read_groups as read_groups
    from sfabc.result import ClockTest as ClockTest
    from sfabc.result import Estimate as Estimate
    from sfabc.result import Notice as Notice
    from sfabc.result import Result as Result
    from sfabc.simulation import Simulation as Simulation
    from sfabc.simulation import simulate as simulate
    from sfabc.statistics import observed_statistics as observed_statistics
    from sfabc.statistics import simulate_statistics as simulate_statistics
    from sfabc.trained import Estimator as Estimator
    from sfabc.trained import train as train

# Modules load on first use, so that `import sfabc` costs next to nothing.
_HOMES = {
    "ClockTest": "result",
    "Cohort": "cohort",
    "Estimate": "result",
    "Estimator": "trained",
    "InputError": "errors",
    "Notice": "result",
    "Prior": "priors",
    "Result": "result",
    "Simulation": "simulation",
    "SiteCounts": "counts",
    "clock_test": "estimators",
    "estimate": "estimators",
    "estimate_many": "cohort",
    "estimate_theta": "estimators",
    "genes": "parts",
    "load": "outputs",
    "observed_statistics": "statistics",
    "read": "readers",
    "read_groups": "readers",
    "replicates": "parts",
    "save": "outputs",
    "simulate": "simulation",
    "simulate_statistics": "statistics",
    "train": "trained",
    "windows": "parts",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("sfabc.plots")
    if name not in _HOMES:
        raise AttributeError(f"module 'sfabc' has no attribute {name!r}")
    return getattr(import_module(f"sfabc.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
