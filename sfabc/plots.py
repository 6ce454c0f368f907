"""The figures of the report. Each is a Matplotlib figure that pyplot knows nothing of: show it, or call `savefig`."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from sfabc.counts import SiteCounts
from sfabc.engine import Engine
from sfabc.errors import InputError, optional
from sfabc.layout import distance_layout
from sfabc.least_squares import Equations
from sfabc.model import NUISANCE
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.priors import PAPER, Prior
from sfabc.result import Result, plain
from sfabc.running import Workers

if TYPE_CHECKING:
    from matplotlib.figure import Figure
else:
    Figure = optional("matplotlib.figure", "plot").Figure

BLUE, RED, GREY = "#2b6a9b", "#c4401f", "#8a8f98"
_POINTS = 1500  # along an axis; more would not show
_ALLELES = 300


class Plot(Figure):
    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
        return image.getvalue()


def depth(data: SiteCounts) -> Plot:
    """Depth along the genome, with a line for each timepoint. Contigs lie end to end."""
    figure, (axes,) = _panels(1)
    ends = data.last_positions
    place = data.positions + (np.cumsum(ends) - ends)[data.contig]
    first = place.min()
    width = -(-(place.max() - first + 1) // _POINTS)
    bins = (place - first) // width
    shown = np.unique(np.linspace(0, len(data.times) - 1, 40).astype(int))
    colours = optional("matplotlib.cm", "plot").ScalarMappable(cmap="viridis")
    colours.set_clim(data.times[0], data.times[-1])
    for t in shown:
        mean = np.bincount(bins, data.counts[t].sum(axis=1)) / np.bincount(bins).clip(1)
        axes.plot(first + width * np.arange(len(mean)), mean, color=colours.to_rgba(data.times[t]), linewidth=0.8)
    for end in np.cumsum(ends)[:-1] if len(ends) <= 50 else []:
        axes.axvline(end, color=GREY, linewidth=0.5)
    if not data.exact:
        axes.set_yscale("symlog", linthresh=10)
    axes.set_ylim(bottom=0)
    _label(axes, "position", "sequences" if data.exact else "reads")
    if len(shown) > 1:
        figure.colorbar(colours, ax=axes, pad=0.01).set_label(f"time, {data.time_unit}", parse_math=False)
    return figure


def divergence(data: SiteCounts, result: Result | None = None) -> Plot:
    """Mean distances between and within pools, corrected as for least squares, and the line of a result."""
    engine = _engine(data, result)
    equations = Equations(engine)
    distances = equations.solve(engine.observed)[0]
    earlier, later = (data.times[0] + engine.design.pool_times[equations.pairs]).T
    within = earlier == later
    figure, (between, diversity) = _panels(2)
    between.plot(later - earlier, distances, "o", color=BLUE, alpha=0.7, markersize=5)
    diversity.plot(later[within], distances[within], "o-", color=BLUE, markersize=5)
    if result and result["theta"].estimate:
        theta, mu, gaps = result["theta"].estimate, result["mu"], np.array([0, engine.design.span])
        diversity.axhline(theta, color=RED, label="theta")
        diversity.legend(frameon=False)
        if mu.estimate and mu.upper:
            between.plot(gaps, theta + mu.estimate * gaps, color=RED, label="theta + mu x time")
            between.fill_between(gaps, theta + (mu.lower or 0) * gaps, theta + mu.upper * gaps, color=RED, alpha=0.12)
            between.legend(frameon=False)
    _label(between, f"time between two samples, {data.time_unit}", "distance per site")
    _label(diversity, f"time, {data.time_unit}", "diversity per site")
    between.set_ylim(bottom=0)
    diversity.set_ylim(bottom=0)
    return figure


def trajectories(data: SiteCounts, result: Result | None = None) -> Plot:
    """The frequencies of alleles that were not the major one when first seen. The largest moves are red."""
    engine = _engine(data, result)
    counts = engine.observation.counts
    totals = counts.sum(axis=2, keepdims=True)
    frequency = counts / np.where(totals, totals, np.nan)
    founder = counts[np.arange(len(counts)), (totals[..., 0] > 0).argmax(axis=1)].argmax(axis=1)
    paths = frequency.transpose(0, 2, 1)[counts.any(axis=1) & (np.arange(4) != founder[:, None])]
    paths = paths[np.argsort(np.nanmin(paths, axis=1) - np.nanmax(paths, axis=1))]
    figure, (axes,) = _panels(1)
    times = data.times[0] + engine.design.pool_times
    axes.plot(times, paths[10 :: -(-len(paths) // _ALLELES) or 1].T, color=BLUE, alpha=0.25, linewidth=0.7)
    axes.plot(times, paths[:10].T, "o-", color=RED, alpha=0.7, linewidth=1, markersize=3)
    _label(axes, f"time, {data.time_unit}", "allele frequency")
    return figure


def prior_posterior(result: Result) -> Plot:
    """Histograms of the posterior with the shape of each prior, scaled to fit, on a log axis."""
    priors = PAPER | NUISANCE | {name: _prior(x) for name, x in plain(result.settings.get("priors", {})).items()}
    names = [name for name in _samples(result) if name in priors or name == "theta"]
    figure, panels = _panels(len(names))
    for axes, name in zip(panels, names, strict=True):
        logs = np.log(result.samples[name].ravel().clip(1e-300))
        low, high = np.quantile(logs, [0.001, 0.999])
        margin = (high - low) / 3 + 0.05
        edges = np.linspace(low - margin, high + margin, 50)
        heights = np.histogram(logs, edges)[0]
        axes.stairs(heights / heights.max(), np.exp(edges), fill=True, color=BLUE, alpha=0.8, label="posterior")
        if prior := priors.get(name):
            density = prior.tilt * edges - prior.precision * (edges - prior.mean) ** 2 / 2
            inside = (edges >= prior.lower) & (edges <= prior.upper)
            axes.plot(np.exp(edges), 0.6 * np.exp(density - density.max()) * inside, color=RED, label="prior")
        _log_axis(axes, "x")
        axes.set(xlabel=name, yticks=[])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return figure


def joint(result: Result) -> Plot:
    """Posterior draws of N against mu. They lie along a line of constant theta."""
    if not {"N", "mu"} <= set(_samples(result)):
        raise InputError("this result has no samples of both N and mu")
    figure, (axes,) = _panels(1)
    size, rate = (result.samples[name].ravel() for name in ("N", "mu"))
    step = -(-len(size) // (3 * _POINTS))
    axes.plot(size[::step], rate[::step], ".", color=BLUE, alpha=0.2, markersize=4)
    _log_axis(axes, "x")
    _log_axis(axes, "y")
    _label(axes, f"N, {result.units['N']}", "mu")
    return figure


def traces(result: Result) -> Plot:
    """Each chain's draws in turn. Chains that agree look like one even band."""
    names = [name for name in _samples(result) if name in ("N", "mu", "theta", "growth")]
    figure, panels = _panels(len(names))
    for axes, name in zip(panels, names, strict=True):
        draws = result.samples[name]
        kept = np.arange(0, draws.shape[1], -(-draws.shape[1] // 500))
        axes.plot(kept, draws[:, kept].T, linewidth=0.5, alpha=0.7)
        if name != "growth":
            _log_axis(axes, "y")
        _label(axes, "draw", name)
    return figure


def fit(result: Result) -> Plot:
    """Each check of the data against the middle 95% of datasets from the fitted model."""
    checks = result.diagnostics.get("fit")
    if not checks:
        raise InputError("this result has no check of its fit")
    figure, (axes,) = _panels(1)
    axes.axvspan(-1, 1, color=BLUE, alpha=0.15, label="95% of simulated datasets")
    for row, check in enumerate(checks.values()):
        offset = check["observed"] - check["median"]
        reach = abs(check["upper" if offset > 0 else "lower"] - check["median"])
        place = np.clip(offset / max(reach, 1e-9), -3, 3)
        axes.plot(place, row, "o", color=RED if abs(place) > 1 else BLUE, clip_on=False)
    axes.set_yticks(range(len(checks)), [name.replace("_", " ") for name in checks])
    axes.set_xticks([-2, 0, 2], ["too few or too little", "as the model expects", "too many or too much"])
    axes.set(xlim=(-3, 3), ylim=(len(checks) - 0.5, -0.5))
    return figure


def _panels(count: int) -> tuple[Plot, list[Any]]:
    columns = count if count <= 4 else 4
    rows = -(-count // columns)
    figure = Plot((9, 3.2 if count <= 2 else 2.3 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _label(axes: Any, x: str, y: str) -> None:
    """Labels hold the user's words, in which a dollar sign is no formula."""
    axes.set_xlabel(x, parse_math=False)
    axes.set_ylabel(y, parse_math=False)


def _log_axis(axes: Any, which: str) -> None:
    """With three or so plain labels, however few or many powers of ten it spans."""
    axes.set(**{f"{which}scale": "log"})
    low, high = getattr(axes, f"get_{which}lim")()
    digits = 1 if high > 30 * low else 2 if high > 1.4 * low else 4
    ticks = {float(f"{tick:.{digits}g}") for tick in np.geomspace(low, high, 7)[1::2]}
    axis = getattr(axes, f"{which}axis")
    axis.set_ticks(sorted(ticks), [f"{tick:g}" for tick in sorted(ticks)])
    axis.set_ticks([], minor=True)


def _samples(result: Result) -> dict[str, Any]:
    if not result.samples:
        raise InputError("this result has no posterior samples")
    return result.samples


def _prior(stored: dict[str, float | None]) -> Prior:
    return Prior(**{name: value for name, value in stored.items() if value is not None})


def _engine(data: SiteCounts, result: Result | None) -> Engine:
    """The data as the estimators see them."""
    settings = result.settings if result else {}
    options = Options.check(data, "JC69", floor=settings.get("floor"), error_rate=settings.get("error_rate"))
    if len(data.times) < 2:
        raise InputError("this plot needs two or more timepoints")
    observation = observe(data, options, merge=True, thin=True)
    return Engine(observation, options, distance_layout(observation.design), 0, Workers())
