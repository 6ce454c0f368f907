"""The sampler's cached likelihood, after any run of partial updates, against the slow twin."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

from sfabc.likelihood._sampler import fit_clock
from sfabc.likelihood.alignment import Alignment
from sfabc.likelihood.chains import Model, Parameter, fixed
from sfabc.likelihood.theta import SPREAD
from sfabc.priors import Prior
from sfabc.substitution import NAMES, Substitution
from tests import truth
from tests.likelihood import twin
from tests.likelihood.helpers import columns


def check_against_twin(bases, times, substitution, relaxed, heating, sweeps, seed):
    rate = Parameter(-3, Prior.log_normal(0.05, 0.5))
    model = Model(
        Alignment.compress(bases, times), Substitution.parse(substitution), fixed(1), rate, SPREAD if relaxed else None
    )
    sampler = model.sampler(seed, 0, heating)
    last = columns(sampler.run(sweeps)[-1])
    tree = sampler.genealogy()
    expected = twin.log_likelihood(bases, tree.parent, tree.length, substitution, last["kappa"], last["gamma_shape"])
    assert last["log_likelihood"] == pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert np.all(tree.height[tree.parent[:-1]] > tree.height[:-1])
    assert np.array_equal(tree.height[: len(bases)], model.alignment.ages)
    spans = np.array([tree.height[:-1], tree.height[tree.parent[:-1]]])
    overlaps = np.minimum.outer(spans[1], spans[1]) - np.maximum.outer(spans[0], spans[0])
    assert last["area"] == pytest.approx(np.triu(overlaps.clip(0), 1).sum())
    return expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    seed=st.integers(1, 999),
    genomes=st.integers(2, 12),
    sites=st.integers(1, 40),
    missing=st.sampled_from([0, 0.3]),
    substitution=st.sampled_from(NAMES),
    relaxed=st.booleans(),
    heating=st.integers(0, 2),
    sweeps=st.integers(1, 40),
)
def test_likelihood_equals_the_twin(seed, genomes, sites, missing, substitution, relaxed, heating, sweeps):
    rng = np.random.default_rng(seed)
    design = {"N": 1, "mu": 0.1, "times": (0,), "kappa": 5, "frequencies": (0.4, 0.1, 0.2, 0.3)}
    bases, _ = truth.haplotypes(seed, genomes=genomes, sites=sites, **design)
    bases[rng.random(bases.shape) < missing] = rng.choice([4, 5])
    check_against_twin(bases, rng.integers(3, size=genomes) * 1.0, substitution, relaxed, heating, sweeps, seed)


@pytest.mark.parametrize("substitution", ["JC69", "HKY+G"])
def test_sites_too_unlikely_for_a_double_are_scaled(substitution):
    bases = np.random.default_rng(1).integers(4, size=(800, 24), dtype=np.uint8)
    log_likelihood = check_against_twin(bases, np.zeros(800), substitution, False, 0, 2, 1)
    assert log_likelihood / 24 < np.log(np.finfo(float).smallest_subnormal)


@pytest.mark.parametrize("times", [(0,), (0, 1)])
def test_both_clock_fits_reach_the_maximum(times):
    bases, when = truth.haplotypes(3, N=1, mu=0.06, times=times, genomes=4 // len(times), sites=300, kappa=4)
    alignment = Alignment.compress(bases, when.astype(float))
    clock, free = fit_clock(alignment, Substitution.parse("K80"), 4.0, 1.0, 0.02)
    parent = free.parent

    def loss(length):
        return -twin.log_likelihood(bases, parent, length, "K80", 4.0, 1.0)

    def clock_loss(x):
        height = np.concatenate([x[0] * alignment.ages, np.zeros(3)])
        for node in range(4, 7):
            height[node] = height[parent == node].max() + x[node - 3]
        return loss(height[parent] - height)

    assert free.log_likelihood == pytest.approx(-loss(free.length), abs=0.01)
    for found, function, size in (free.log_likelihood, loss, 6), (clock, clock_loss, 4):
        best = optimize.minimize(lambda x, f=function: f(x / 100), np.full(size, 2.0), bounds=[(1e-6, 100)] * size)
        assert found == pytest.approx(-best.fun, abs=0.05)
