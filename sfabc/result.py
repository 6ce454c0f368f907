"""What every estimator returns."""

import dataclasses
import math
from html import escape
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sfabc.display import cell_text, data_frame, html_table
from sfabc.errors import InputError, optional
from sfabc.version import __version__

if TYPE_CHECKING:
    import pandas


@dataclasses.dataclass(frozen=True)
class Estimate:
    """A point estimate and its 95% interval. A field is None where the data give no value."""

    estimate: float | None
    lower: float | None
    upper: float | None

    def covers(self, value: float) -> bool:
        """Whether the interval holds `value`. An end without a value is open."""
        return (self.lower is None or self.lower <= value) and (self.upper is None or value <= self.upper)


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

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        parameters = {name: Estimate(**value) for name, value in stored["parameters"].items()}
        warnings = [Notice(**notice) for notice in stored["warnings"]]
        return cls(parameters, stored["units"], warnings, stored["diagnostics"], stored["settings"])

    def rows(self) -> list[dict[str, Any]]:
        """One for each parameter."""
        return [
            {"parameter": name, **vars(value), "unit": self.units.get(name, "")}
            for name, value in self.parameters.items()
        ]

    def to_pandas(self) -> "pandas.DataFrame":
        """The table of estimates, indexed by parameter."""
        return data_frame(self.rows(), list(self.rows()[0])).set_index("parameter")

    def to_arviz(self) -> Any:
        """The samples as ArviZ's posterior group."""
        if not self.samples:
            raise InputError("this result has no posterior samples")
        arviz = optional("arviz", "arviz")
        groups = {"posterior": self.samples}
        return arviz.from_dict(**groups) if arviz.__version__.startswith("0.") else arviz.from_dict(groups)

    def verdicts(self) -> list[str]:
        """Whether each richer model earned its place."""
        return [
            f"{option} {found['model']!r} is {found['verdict']} "
            f"(log10 Bayes factor {found['log10_bayes_factor']:.1f} over no change)"
            for option, found in self.diagnostics.get("comparison", {}).items()
        ]

    def _cells(self) -> list[list[str]]:
        header = ["parameter", "estimate", "95% lower", "95% upper", "unit"]
        return [header, *([cell_text(value) for value in row.values()] for row in self.rows())]

    def _repr_html_(self) -> str:
        notes = (f'<p class="warning"><b>{escape(n.code)}</b>: {escape(n.message)}</p>' for n in self.warnings)
        return "\n".join([*notes, html_table(*self._cells()), *(f"<p>{escape(line)}</p>" for line in self.verdicts())])

    def __str__(self) -> str:
        rows = self._cells()
        width = max(len(row[0]) for row in rows)
        lines = [f"{r[0]:<{width}} {r[1]:>11} {r[2]:>11} {r[3]:>11}  {r[4]}".rstrip() for r in rows]
        return "\n".join(lines + self.verdicts())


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
