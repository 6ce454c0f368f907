"""What every estimator returns."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sfabc.version import __version__


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A point estimate and its 95% interval. A field is None where the data give no value."""

    estimate: float | None
    lower: float | None
    upper: float | None


@dataclasses.dataclass(frozen=True)
class Notice:
    """A reason to read a result with care. Programs match on `code`."""

    code: str
    message: str


def no_signal(evidence: str, priors: bool = False) -> Notice:
    rest = "N and mu rest on your priors" if priors else "only an upper bound for mu and a lower bound for N"
    return Notice(
        "no-temporal-signal",
        f"The samples differ no more than samples of one moment would {evidence}. They give theta, but {rest}. "
        "Sample over a longer time, or give a known rate (mu).",
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """Estimates by parameter name, as in `result["N"].upper`. Threads may share one."""

    parameters: dict[str, Estimate]
    units: dict[str, str]
    warnings: list[Notice]
    diagnostics: dict[str, Any]
    settings: dict[str, Any]
    samples: dict[str, NDArray[np.float64]] = dataclasses.field(default_factory=dict, repr=False)  # (chain, draw)

    def __getitem__(self, name: str) -> Estimate:
        return self.parameters[name]

    def __contains__(self, name: object) -> bool:
        return name in self.parameters

    def to_dict(self) -> dict[str, Any]:
        """Everything but the samples, as strict JSON data: None, never NaN."""
        return plain(
            {
                "parameters": self.parameters,
                "units": self.units,
                "warnings": self.warnings,
                "diagnostics": self.diagnostics,
                "settings": self.settings,
                "version": __version__,
            }
        )

    def __str__(self) -> str:
        rows = [("parameter", "estimate", "95% lower", "95% upper", "unit")]
        for name, value in self.parameters.items():
            estimate, lower, upper = map(format_number, dataclasses.astuple(value))
            rows.append((name, estimate, lower, upper, self.units.get(name, "")))
        width = max(len(row[0]) for row in rows)
        lines = [f"{r[0]:<{width}} {r[1]:>11} {r[2]:>11} {r[3]:>11}  {r[4]}".rstrip() for r in rows]
        for option, found in self.diagnostics.get("comparison", {}).items():
            evidence = f"log10 Bayes factor {found['log10_bayes_factor']:.1f} over no change"
            lines.append(f"{option} {found['model']!r} is {found['verdict']} ({evidence})")
        return "\n".join(lines)


@dataclasses.dataclass(frozen=True, eq=False)
class ClockTest:
    """A test of one rate on all lineages. A small `p_value` rejects it."""

    p_value: float
    statistic: float
    method: str
    warnings: list[Notice]
    settings: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return plain({**vars(self), "version": __version__})

    def __str__(self) -> str:
        verdict = "rejected" if self.p_value <= 0.05 else "not rejected"
        return f"strict clock {verdict} at 5%: p = {self.p_value:.3g} ({self.method}, statistic {self.statistic:.3g})"


def format_number(value: float | None) -> str:
    """Three significant digits, which is as many as an interval's end can bear."""
    if value is None:
        return "-"
    if 100 <= abs(value) < 1e7:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:.3g}" if 0.01 <= abs(value) < 100 or not value else f"{value:.2e}"


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON."""
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
