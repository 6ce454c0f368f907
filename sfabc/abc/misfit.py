"""The posterior predictive check: what is compared, and what a mismatch means."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sfabc.arrays import Floats, Singles
from sfabc.engine import Engine
from sfabc.layout import BINS
from sfabc.options import Options
from sfabc.result import Notice

LEVEL = 0.0025  # for each tail of each check
_TIE = 1e-4  # stored discrepancies are rounded
_RICHEST = "substitution='HKY+G'"
_RECOMBINING = "linkage='unknown'"

# For each check: what too much and too little of it look like, each followed by what to try.
_ADVICE = {
    "diversity_trend": (
        ("diversity rises over time", "population='exponential'", "population='per-timepoint'"),
        ("diversity falls over time, as after a sweep or a bottleneck", "population='per-timepoint'"),
    ),
    "rare_alleles": (
        (
            "too many alleles are rare, as with growth, purifying selection or sequencing error",
            "population='exponential'",
            "third codon positions",
            "a higher floor",
        ),
        (
            "too few alleles are rare, as with population structure, a small pool or a caller's threshold",
            "checking genomes and min_frequency",
        ),
    ),
    "steady_alleles": (
        (
            "too many alleles keep their frequency, as artefacts, mixed strains or mismapped repeats do",
            "a control sample",
            "a mask",
        ),
        ("too few alleles keep their frequency", "checking genomes"),
    ),
    "sweeps": (
        (
            "too many alleles leap in frequency, as under selection or replacement by another strain",
            "third codon positions",
            "another region",
        ),
        ("too few alleles leap in frequency", _RECOMBINING),
    ),
    "transient_alleles": (
        (
            "too many alleles are common at one timepoint only, as with PCR jackpots, contamination or fewer "
            "templates than stated",
            "leaving genomes unknown",
        ),
        ("too few alleles are common at one timepoint only", "checking genomes", _RECOMBINING),
    ),
    "repeated_hits": (
        ("too many sites have three or four alleles", _RICHEST, "a mask for hypervariable sites"),
        ("too few sites have three or four alleles", _RICHEST),
    ),
    "transitions": (
        ("too many changes are transitions", _RICHEST),
        ("too few changes are transitions", _RICHEST, "looking for damaged DNA"),
    ),
    "divergence": (
        ("the samples furthest apart in time differ too much", "clock='per-interval'", "checking the dates"),
        ("the samples furthest apart in time differ too little", "clock='per-interval'", "checking the dates"),
    ),
    "haplotypes": (
        ("alleles have too many different frequencies for one genealogy, as with recombination", _RECOMBINING),
        ("alleles share their frequencies too often, as in a mixture of a few strains", "linkage='clonal'"),
    ),
}


def judge(engine: Engine, predicted: Iterable[Floats]) -> tuple[dict[str, Any], list[Notice]]:
    """Where each discrepancy of the data lies among those of datasets from the posterior, given in their order."""
    checks, complaints = {}, []
    found = discrepancies(engine, engine.observed[None])
    for (name, (observed,)), simulated in zip(found.items(), predicted, strict=True):
        values = np.sort(simulated[np.isfinite(simulated)])
        beyond = len(values) - np.searchsorted(values, observed - _TIE), np.searchsorted(values, observed + _TIE)
        tails = [(1 + count) / (1 + len(values)) for count in beyond]
        low, median, high = (float(values[int(share * len(values))]) for share in (0.025, 0.5, 0.975))
        checks[name] = {
            "observed": observed,
            "lower": low,
            "median": median,
            "upper": high,
            "p": min(2 * min(tails), 1),
        }
        complaints += [
            _advise(engine.options, *a) for tail, a in zip(tails, _ADVICE[name], strict=True) if tail <= LEVEL
        ]
    message = f"The fitted model does not reproduce these data, so the intervals may mislead: {'; '.join(complaints)}."
    return checks, [Notice("poor-fit", message)] if complaints else []


def _advise(options: Options, symptom: str, *remedies: str) -> str:
    in_force = {f"{name}={value!r}" for name, value in options.to_dict().items()}
    untried = [remedy for remedy in remedies if remedy not in in_force]
    return f"{symptom} (try {', or '.join(untried)})" if untried else symptom


def discrepancies(engine: Engine, statistics: Singles) -> dict[str, Floats]:
    """Logs of ratios, so that none depends much on the size of the genealogy."""
    layout = engine.layout
    parts = {name: values.astype(float) for name, values in layout.split(statistics).items()}

    def total(values: Floats) -> Floats:
        return values.reshape(len(values), -1).sum(axis=1)

    def share(some: Floats, whole: Floats) -> Floats:
        return np.log((total(some) + 0.5) / (total(whole) + 1))

    within = parts["mean_within"] * engine.design.sites
    found = {}
    if layout.views:
        kind, joint = parts["kind"], parts["joint"]
        found["rare_alleles"] = share(kind[..., 0], kind)
        found["repeated_hits"] = share(parts["sites"][:, 1:], parts["sites"] ** 2 / engine.design.sites)
        found["transitions"] = share(kind[:, :, 0], kind[:, :, :2])
    if layout.views and layout.lags:
        found["steady_alleles"] = share(parts["steady"][:, 2:], kind)
        found["sweeps"] = share(joint[..., np.abs(np.subtract.outer(range(BINS), range(BINS))) >= 6], joint)
        found["transient_alleles"] = share(parts["private"][..., 3:], kind)
    if layout.views > 1:
        found["haplotypes"] = share(parts["distinct_stay"][:, 1:], parts["stay"][:, 1:])
    if layout.lags:
        half = within.shape[1] // 2
        furthest = layout.pair[np.argmax(np.diff(engine.design.pool_times[layout.pair[:, :2]])), 2]
        found["diversity_trend"] = share(within[:, -half:], within[:, :half])
        found["divergence"] = share(parts["mean_between"][:, furthest] * engine.design.sites, within.mean(axis=1))
    return found
