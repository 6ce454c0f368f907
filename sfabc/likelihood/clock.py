"""The likelihood-ratio test of a strict clock, with a parametric bootstrap."""

import numpy as np

from sfabc.counts import GAP, SiteCounts
from sfabc.errors import InputError, whole
from sfabc.likelihood._sampler import COLUMNS, Genealogy, fit_clock
from sfabc.likelihood.alignment import Alignment, read_sequences
from sfabc.likelihood.chains import Model, advance
from sfabc.likelihood.dated import dated_model
from sfabc.likelihood.theta import theta_model
from sfabc.result import ClockTest, Notice
from sfabc.running import Workers
from sfabc.simulation import evolve
from sfabc.substitution import DEFAULT, Substitution

METHOD = "likelihood ratio"
WARM_UP = 100  # sweeps
ROUND = 8  # replicates between looks at the tally
ENOUGH = 20  # replicates at or above the observed statistic, after which p is too large to need more
FEW_SITES = 20
TIE = 1e-6
RAREST = 1e-4  # the least base frequency that the simulator takes


def clock_test(
    data: SiteCounts, *, substitution: str = DEFAULT, replicates: int = 199, seed: int, workers: Workers
) -> ClockTest:
    """Compares a clock with free branch lengths, in the data and in up to `replicates` datasets made under a clock."""
    replicates = whole("replicates", replicates, 19, 1_000_000)
    family = Substitution.parse(substitution)
    bases, times, _ = read_sequences(data)
    sequenced = (bases < GAP).any(axis=1)
    if np.count_nonzero(sequenced) < 3:
        raise InputError("a clock test needs three or more sequences")
    bases, times = bases[sequenced], times[sequenced]
    alignment = Alignment.compress(bases, times)
    settings = {"substitution": str(family), "replicates": 0, "seed": seed}
    warnings = []
    if alignment.variable_sites < FEW_SITES:
        message = f"with {alignment.variable_sites} variable sites the test can miss even large differences in rate"
        warnings.append(Notice("low-power", message))
    if not alignment.variable_sites:
        return ClockTest(1.0, 0.0, METHOD, warnings, settings)

    # A fitted tree has branches of no length, which the true one has not. So each replicate grows on a genealogy drawn
    # from the posterior under the clock.
    model = dated_model(alignment, family, {})[0] if alignment.span else theta_model(alignment, family)
    model.check_memory(1 + min(workers.threads, ROUND))
    sampler = model.sampler(seed, 0)
    draws = advance([sampler], WARM_UP, model.work, workers, "fitting the clock")[0, WARM_UP // 2 :]
    fitted = dict(zip(COLUMNS, np.median(draws, axis=0).tolist(), strict=True))
    observed = _statistic(alignment, model, fitted)
    frequencies = alignment.frequencies(family).clip(RAREST).tolist()

    def replicate(job: tuple[int, Genealogy]) -> float:
        stream, tree = job
        simulated = evolve(
            tree.parent,
            tree.length,
            sites=bases.shape[1],
            substitution=str(family),
            kappa=fitted["kappa"],
            frequencies=frequencies,
            gamma_shape=fitted["gamma_shape"] if family.gamma else None,
            seed=seed,
            stream=stream,
        )
        return _statistic(Alignment.compress(np.where(bases < GAP, simulated, bases), times), model, fitted)

    done = above = 0
    while done < replicates and above < ENOUGH:
        jobs = []
        for stream in range(done + 1, min(done + ROUND, replicates) + 1):
            sampler.run(1)
            jobs.append((stream, sampler.genealogy()))
        for statistic in workers.map(replicate, jobs):
            if above < ENOUGH:
                done += 1
                above += statistic >= observed - TIE
        workers.report("bootstrap", max(done / replicates, above / ENOUGH))
    # Besag and Clifford's sequential p-value, which is exact however the loop ended.
    p_value = above / done if above == ENOUGH else (above + 1) / (done + 1)
    return ClockTest(p_value, observed, METHOD, warnings, settings | {"replicates": done})


def _statistic(alignment: Alignment, model: Model, fitted: dict[str, float]) -> float:
    clock, free = fit_clock(alignment, model.substitution, fitted["kappa"], fitted["gamma_shape"], fitted["mu"])
    return max(2 * (free.log_likelihood - clock), 0.0)
