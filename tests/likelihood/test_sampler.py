"""The sampler draws from the right distribution."""

import functools

import msprime
import numpy as np
import pytest
from scipy import stats

from sfabc.likelihood.alignment import Alignment
from sfabc.likelihood.chains import Model, Parameter, fixed
from sfabc.posterior import convergence
from sfabc.priors import Prior
from sfabc.substitution import Substitution
from tests import kuhner_truth, truth
from tests.likelihood.helpers import columns

TIMES, GENOMES = (0, 0.5, 1), 2
SIZE = Parameter(0, Prior.log_normal(1, 0.4))
MU = Parameter(-3, Prior.log_normal(np.exp(-3), 0.3))
SPREAD = Parameter(0, Prior.uniform(0.1, 1.5))


def shape_of(parent, height):
    """Height, length, cherries, whether the two oldest tips are sisters, and whether a tip hangs from the root."""
    tips = (len(parent) + 1) // 2
    length = (height[parent] - height)[:-1].sum()
    cherries = tips - len(set(parent[:tips]))
    return height[-1], length, cherries, parent[0] == parent[1], len(parent) - 1 in parent[:tips]


@functools.cache
def msprime_shapes():
    samples = [msprime.SampleSet(GENOMES, time=max(TIMES) - time) for time in TIMES]
    replicates = msprime.sim_ancestry(samples, population_size=1, ploidy=1, num_replicates=4000, random_seed=1)
    return np.array([shape_of(trees.first().parent_array[:-1], trees.nodes_time) for trees in replicates], float)


def assert_mean(draws, expected, variance=0.0):
    draws = np.asarray(draws, float)
    error = np.sqrt(draws.var() / convergence(draws[None])[0] + variance)
    assert abs(draws.mean() - expected) < 4 * error < 0.25 * draws.std()


def without_data(times, size, mu, spread, heating=0, substitution="JC69"):
    alignment = Alignment.compress(np.full((len(times), 100), 5, np.uint8), np.asarray(times, float))
    sampler = Model(alignment, Substitution.parse(substitution), size, mu, spread).sampler(1, 0, heating)
    sampler.run(200)
    return sampler


@pytest.mark.parametrize(("spread", "heating"), [(None, 0), (None, 2), (SPREAD, 0)])
def test_without_data_the_genealogies_are_the_coalescents(spread, heating):
    sampler = without_data(np.repeat(TIMES, GENOMES), fixed(1), MU, spread, heating)
    shapes = []
    for _ in range(8000):
        sampler.run(1)
        tree = sampler.genealogy()
        shapes.append(shape_of(tree.parent, tree.height))
    for ours, theirs in zip(np.transpose(shapes), msprime_shapes().T, strict=True):
        assert_mean(ours, theirs.mean(), theirs.var() / len(theirs))


@pytest.mark.parametrize("spread", [None, SPREAD])
def test_without_data_the_parameters_follow_their_priors(spread):
    draws = columns(without_data(np.zeros(5), SIZE, MU, spread, substitution="HKY+G").run(20_000))
    for name, mean, deviation in ("N", 0, 0.4), ("mu", -3, 0.3), ("kappa", 1, 1.25):
        assert_mean(np.log(draws[name]), mean)
        assert_mean((np.log(draws[name]) - mean) ** 2, deviation**2)
    assert_mean(draws["gamma_shape"], 0.52)
    assert_mean(draws["area"] / draws["N"], 4)
    assert_mean(draws["tree_length"] / draws["N"] / draws["mu"], 2 * (1 + 1 / 2 + 1 / 3 + 1 / 4))
    if spread:
        assert_mean(draws["rate_spread"], 0.8)


@pytest.mark.parametrize(("relaxed", "heating"), [(False, 0), (False, 1), (True, 0)])
def test_a_truth_drawn_from_the_prior_has_a_uniform_rank_in_the_posterior(relaxed, heating):
    ranks = []
    for seed in range(1, 201):
        rng = np.random.default_rng(seed)
        true = {"N": rng.lognormal(0, 0.4), "mu": rng.lognormal(-3, 0.3)}
        tree = truth.genealogy(seed, N=true["N"], times=TIMES, genomes=GENOMES, sites=1).first()
        length = np.array([tree.branch_length(node) for node in range(tree.root + 1)]) * true["mu"]
        if relaxed:
            true["rate_spread"] = spread = rng.uniform(0.1, 1.5)
            length *= rng.gamma(spread**-2, spread**2, len(length))
        true |= {"tree_length": length.sum(), "depth": tree.time(tree.root) * true["mu"]}
        alignment = Alignment.compress(kuhner_truth.evolve(rng, tree, length, 150), np.repeat(TIMES, GENOMES))
        model = KnownKappa(alignment, Substitution.parse("K80"), SIZE, MU, SPREAD if relaxed else None)
        draws = columns(model.sampler(seed, 0, heating).run(200)[40:])
        ranks.append([np.mean(draws[name] < value) for name, value in true.items()])
    for rank in np.transpose(ranks):
        assert stats.kstest(rank, "uniform").pvalue > 0.001


class KnownKappa(Model):
    @property
    def parameters(self):
        return super().parameters | {"kappa": fixed(kuhner_truth.KAPPA)}
