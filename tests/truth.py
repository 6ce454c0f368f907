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
