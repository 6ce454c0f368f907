"""The rows of the coverage studies. Each makes, from a seed: the data, the true values, and options for estimate."""

import msprime
import numpy as np

import sfabc
from tests import truth

FOUR = (0, 400, 800, 1200)


def _values(design):
    return {"N": design["N"], "mu": design["mu"], "theta": 2 * design["N"] * design["mu"]}


def exact(seed, options=None, values=None, **changes):
    design = truth.PAPER | changes
    return sfabc.SiteCounts.from_sequences(*truth.sequences(seed, **design)), values or _values(design), options or {}


def pooled(seed, options=None, values=None, **changes):
    design = truth.PAPER | {"genomes": 400, "depth": 2000} | changes
    data = sfabc.SiteCounts(truth.reads(seed, **design), design["times"], min_frequency=design.get("called_at", 0))
    return data, values or _values(design), options or {}


def drawn(seed, low, high, stream=0):
    return float(np.exp(np.random.default_rng([seed, 2, stream]).uniform(np.log(low), np.log(high))))


def wide(seed, **changes):
    """N and mu over two orders of magnitude each. The prior is the one they are drawn from, so 95% is exact."""
    priors = {"N": (300, 30_000), "mu": (3e-7, 3e-5)}
    return exact(seed, {"priors": priors}, N=drawn(seed, *priors["N"]), mu=drawn(seed, *priors["mu"], 1), **changes)


def one_moment(seed):
    counts = truth.reads(seed, **truth.PAPER | {"times": (0, 1e-6, 2e-6), "genomes": 400, "depth": 2000})
    return sfabc.SiteCounts(counts, (0, 400, 800)), {"theta": 0.06}, {}


def growing(seed, make, options):
    """A tenfold rise over the study."""
    growth = np.log(10) / 1200
    demography = msprime.Demography.isolated_model([8000], growth_rate=[growth])
    return make(seed, options, {"N": 8000, "mu": 1e-5, "growth": growth}, times=FOUR, demography=demography)


def sizes_by_timepoint(seed, method):
    sizes = (1000, 3000, 9000, 1500)
    values = {f"N_{t}": size for t, size in enumerate(sizes)}
    if method == "ls":  # its thetas are the expected diversities
        thetas = [2 * sizes[0] * 1e-5]
        for size in sizes[1:]:
            thetas.append(2 * size * 1e-5 + (thetas[-1] - 2 * size * 1e-5) * np.exp(-400 / size))
        values = {f"theta_{t}": theta for t, theta in enumerate(thetas)}
    options = {"population": "per-timepoint", "method": method}
    return exact(seed, options, values | {"mu": 1e-5}, times=FOUR, demography=truth.changing_size(FOUR, sizes))


def rates_by_interval(seed, method, both=False):
    """For least squares with one theta, N falls as mu rises, so that theta really is constant."""
    factors = np.array([1, 1, 3, 0.7])
    values = {f"mu_{t}": 1e-5 * factor for t, factor in enumerate(factors) if t or method != "ls"}
    options = {"clock": "per-interval", "method": method} | ({"population": "per-timepoint"} if both else {})
    sizes = 3000 / factors if method == "ls" else [3000] * 4
    if both:
        values |= {f"theta_{t}" if method == "ls" else f"N_{t}": 0.06 if method == "ls" else 3000 for t in range(4)}
    else:
        values |= {"theta": 0.06} if method == "ls" else {"N": 3000}
    history = {"epochs": truth.changing_rate(FOUR, factors), "demography": truth.changing_size(FOUR, sizes)}
    return exact(seed, options, values, times=FOUR, **history)


def structured(seed):
    demography = msprime.Demography.island_model([1500, 1500], migration_rate=1 / 15_000)
    return pooled(seed, demography=demography, populations=(0, 1))


def swept(seed):
    """A linked allele with s = 0.05 that is fixed just at the last sample."""
    sweep = msprime.SweepGenicSelection(position=375, start_frequency=1 / 3000, end_frequency=0.999, s=0.05, dt=1e-5)
    return pooled(seed, model=[sweep, msprime.StandardCoalescent()])


STUDIES = {
    "exact": {
        "paper": exact,
        "paper, JC69": lambda seed: exact(seed, {"substitution": "JC69"}),
        "kappa 8, gamma shape 0.3": lambda seed: exact(
            seed, None, _values(truth.PAPER) | {"kappa": 8, "gamma_shape": 0.3},
            kappa=8, shape=0.3, frequencies=(0.36, 0.18, 0.24, 0.22),
        ),
        "N and mu over two orders": wide,
        "2 timepoints": lambda seed: wide(seed, times=(0, 800)),
        "12 timepoints": lambda seed: wide(seed, times=tuple(range(0, 1200, 100)), genomes=10),
        "two orders, default priors": lambda seed: (*wide(seed)[:2], {}),
    },
    "reads": {
        "40 genomes": lambda seed: pooled(seed, genomes=40),
        "25 genomes": lambda seed: pooled(seed, genomes=25),
        "400 genomes": pooled,
        "5,000 genomes": lambda seed: pooled(seed, genomes=5000),
        "depth 100 to 100,000, uneven": lambda seed: pooled(seed, depth=drawn(seed, 100, 100_000), uneven=0.6),
        "error 0.1% to 1%": lambda seed: pooled(seed, error=drawn(seed, 0.001, 0.01)),
        "artefacts at 0.4% of sites": lambda seed: pooled(seed, artefacts=0.004),
        "gamma shape 0.3": lambda seed: pooled(seed, shape=0.3),
        "recombination 0.1 to 10 x mu": lambda seed: pooled(seed, recombination=drawn(seed, 1e-6, 1e-4)),
        "30% of sites missing": lambda seed: pooled(seed, missing=0.3),
        "called at 3%": lambda seed: pooled(seed, called_at=0.03),
        "one moment, three labels": one_moment,
    },
    "changing": {
        "abc, exponential": lambda seed: growing(seed, exact, {"population": "exponential"}),
        "abc, N per timepoint": lambda seed: sizes_by_timepoint(seed, "abc"),
        "abc, mu per interval": lambda seed: rates_by_interval(seed, "abc"),
        "abc, both": lambda seed: rates_by_interval(seed, "abc", both=True),
        "abc, exponential on constant truth": lambda seed: exact(
            seed, {"population": "exponential"}, _values(truth.PAPER) | {"growth": 0}
        ),
    },
    "changing-ls": {
        "ls, theta per timepoint": lambda seed: sizes_by_timepoint(seed, "ls"),
        "ls, mu per interval": lambda seed: rates_by_interval(seed, "ls"),
        "ls, both": lambda seed: rates_by_interval(seed, "ls", both=True),
    },
    "violations": {
        "selective sweep": swept,
        "25 genomes, depth 300": lambda seed: pooled(seed, genomes=25, depth=300),
        "60 genomes, unevenly amplified": lambda seed: pooled(seed, genomes=60, jackpots=0.6),
        "two demes": structured,
        "tenfold growth": lambda seed: growing(seed, pooled, {}),
        "PCR jackpots, genomes unknown": lambda seed: pooled(seed, jackpots=2.0),
        "PCR jackpots, genomes given": lambda seed: (
            lambda data, *rest: (data.replace(genomes=400), *rest)
        )(*pooled(seed, jackpots=2.0)),
    },
    "planning": {
        "150 sites": lambda seed: pooled(seed, sites=150),
        "3,000 sites": lambda seed: pooled(seed, sites=3000),
        "samples 40 apart": lambda seed: pooled(seed, times=(0, 40, 80)),
        "samples 4,000 apart": lambda seed: pooled(seed, times=(0, 4000, 8000)),
        "2 samples": lambda seed: pooled(seed, times=(0, 800)),
        "6 samples": lambda seed: pooled(seed, times=tuple(range(0, 801, 160))),
    },
}  # fmt: skip
ROWS = {name: make for rows in STUDIES.values() for name, make in rows.items()}
