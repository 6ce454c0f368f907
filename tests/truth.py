"""Datasets of known truth from msprime. Nothing here uses sfabc's simulator."""

import msprime
import numpy as np

# The design of Wu & Rodrigo's second study.
PAPER = {"N": 3000, "mu": 1e-5, "times": (0, 400, 800), "genomes": 40, "sites": 750}


def genealogy(seed, *, N, times, genomes, sites, recombination=0.0, demography=None, populations=(0,), model=None):
    """A haploid tree sequence. Samples are in the order of `times`."""
    pools = np.broadcast_to(genomes, len(times))
    samples = [
        msprime.SampleSet(len(share), time=max(times) - time, population=population, ploidy=1)
        for time, pool in zip(times, pools, strict=True)
        for population, share in zip(populations, np.array_split(np.arange(pool), len(populations)), strict=True)
    ]
    return msprime.sim_ancestry(
        samples,
        population_size=None if demography else N,
        demography=demography,
        ploidy=1,
        sequence_length=sites,
        recombination_rate=recombination,
        model=model,
        random_seed=seed,
    )


def haplotypes(seed, *, mu, times, sites, kappa=1.0, frequencies=(0.25,) * 4, shape=None, epochs=None, **design):
    """Bases 0-3 of shape (sequence, site), and each sequence's time.

    `epochs` lists (start, end, factor on mu), in time before the last sample.
    """
    rng = np.random.default_rng(seed)
    trees = genealogy(seed, times=times, sites=sites, **design)
    pi = np.asarray(frequencies)
    model = msprime.HKY(kappa, equilibrium_frequencies=pi)
    # msprime's rate counts silent events too; ours is in substitutions.
    rates = np.full(sites, mu / (1 - pi @ np.diag(model.transition_matrix)))
    if shape:
        rates *= rng.gamma(shape, 1 / shape, sites)
    for start, end, factor in epochs or [(None, None, 1)]:
        rate = msprime.RateMap(position=np.arange(sites + 1), rate=rates * factor) if shape else rates[0] * factor
        trees = msprime.sim_mutations(
            trees, rate=rate, model=model, start_time=start, end_time=end, random_seed=rng.integers(1, 2**31)
        )
    bases = np.tile(rng.choice(4, sites, p=pi).astype(np.uint8), (trees.num_samples, 1))
    bases[:, trees.sites_position.astype(int)] = trees.genotype_matrix(alleles=tuple("ACGT")).T
    return bases, np.repeat(times, np.broadcast_to(design["genomes"], len(times)))


def sequences(seed, **design):
    bases, times = haplotypes(seed, **design)
    return [row.tobytes().decode() for row in np.frombuffer(b"ACGT", np.uint8)[bases]], times


def fasta(seed, **design):
    rows, times = sequences(seed, **design)
    return "".join(f">s{i}_{time}\n{row}\n" for i, (row, time) in enumerate(zip(rows, times, strict=True)))


def reads(seed, *, depth, error=0.002, uneven=0.0, missing=0.0, artefacts=0.0, called_at=0.0, jackpots=0.0, **design):
    """Read counts of shape (timepoint, site, 4) from the pools of `haplotypes`."""
    bases, times = haplotypes(seed, **design)
    rng = np.random.default_rng([seed, 1])
    frequencies = []
    for time in design["times"]:
        pool = bases[times == time]
        weights = rng.lognormal(0, jackpots, len(pool))  # uneven amplification of templates
        frequencies.append([weights @ (pool == base) / weights.sum() for base in range(4)])
    f = np.transpose(frequencies, (0, 2, 1))
    sites = f.shape[1]

    # As in the synthetic control: of the sites over 2%, a fifth pass 5% and a twentieth pass 10%.
    for site in np.flatnonzero(rng.random(sites) < artefacts * 260 / 118):
        level = np.exp(np.interp(rng.uniform(0, 260), [0, 6, 25, 118, 260], np.log([0.3, 0.1, 0.05, 0.02, 0.01])))
        f[:, site] *= 1 - level
        f[:, site, (f[0, site].argmax() + rng.integers(1, 4)) % 4] += level
    f = f * (1 - error) + (1 - f) * error / 3

    # Depth varies along the genome in the same way at each time, between times, and at random.
    along = np.repeat(rng.normal(0, uneven, sites // 50 + 1), 50)[:sites]
    log_depth = np.log(depth) + along + rng.normal(0, uneven, (len(f), 1)) + rng.normal(0, uneven / 2, f.shape[:2])
    covered = np.repeat(rng.random((len(f), sites // 15 + 1)) >= missing, 15, axis=1)[:, :sites]
    counts = rng.multinomial(np.rint(np.exp(log_depth) * covered).astype(int), f / f.sum(axis=2, keepdims=True))
    return np.where(counts >= called_at * counts.sum(axis=2, keepdims=True), counts, 0)


def changing_size(times, sizes):
    """A demography with sizes[t] from timepoint t back to the one before it."""
    demography = msprime.Demography.isolated_model([sizes[-1]])
    for time, size in list(zip(times, sizes, strict=True))[-2::-1]:
        demography.add_population_parameters_change(times[-1] - time, initial_size=size)
    return demography


def changing_rate(times, factors):
    """`epochs` with factors[t] from timepoint t back to the one before it."""
    ages = [times[-1] - time for time in times]
    return list(zip(ages, [None, *ages[:-1]], factors, strict=True))
