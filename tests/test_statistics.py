import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sfabc
from sfabc.observation import observe
from sfabc.options import Options
from tests import truth, twin


def assert_equals_twin(data, counts, deletions=False):
    for name in ("published", "spectrum"):
        found = sfabc.observed_statistics(data, statistics=name, deletions=deletions)
        expected = twin.published(counts)
        if name == "spectrum":
            expected |= twin.spectrum(counts, data.genomes if data.exact else None)
        assert set(expected) <= set(found)
        assert found == pytest.approx({key: expected.get(key, 0) for key in found}, rel=2e-5, abs=2e-6)


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 200), st.floats(0, 0.6), st.booleans())
def test_random_alignments_equal_the_twin(seed, timepoints, sites, gaps, deletions):
    rng = np.random.default_rng(seed)
    genomes = rng.choice([1, 2, 5, 20, 40, 100], timepoints)
    chances = rng.dirichlet([0.15] * 5, sites) * 0.5 + rng.dirichlet([0.05] * 5, (timepoints, sites)) * 0.5
    chances[:, rng.random(sites) < 0.3] = [0, 0, 1, 0, 0]
    depth = np.where(rng.random((timepoints, sites)) < gaps, rng.integers(0, genomes[:, None] + 1), genomes[:, None])
    counts = rng.multinomial(depth, chances)
    counts[:, 0] = np.outer(genomes, [1, 0, 0, 0, 0])
    data = sfabc.SiteCounts(counts[..., :4], range(timepoints), genomes, exact=True, deletions=counts[..., 4])
    assert_equals_twin(data, counts if deletions else counts[..., :4], deletions)


def test_the_papers_design_has_27_statistics_that_equal_the_twin():
    data = sfabc.SiteCounts.from_sequences(*truth.sequences(1, **truth.PAPER))
    assert len(sfabc.observed_statistics(data, statistics="published")) == 27
    assert_equals_twin(data, data.counts)


def test_reads_equal_the_twin_once_rare_alleles_are_dropped():
    data = sfabc.simulate(depth=700, error_rate=0.002, seed=2).data
    assert_equals_twin(data, np.where(data.counts >= 14, data.counts, 0))


@given(st.integers(0, 10**6))
def test_the_order_of_sites_does_not_matter(seed):
    data = sfabc.simulate(times=range(0, 800, 50), genomes=3, sites=300, seed=seed).data
    shuffled = data.select(np.random.default_rng(seed).permutation(300))
    found = sfabc.observed_statistics(shuffled)
    assert found == pytest.approx(sfabc.observed_statistics(data), rel=1e-4, abs=1e-6)
    assert len(found) < 1500


def test_merged_pools_keep_every_genome():
    data = sfabc.simulate(times=range(0, 900, 10), genomes=2, seed=3).data
    observation = observe(data, Options.check(data, "JC69"), merge=True)
    assert observation.design.pools == 12
    assert (observation.counts.sum(axis=(1, 2)) == 180).all()
