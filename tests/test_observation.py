import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sfabc
from sfabc import noise, observation
from sfabc.options import Options
from tests.studies import scenarios


def observe(data, thin=False, sizes=False, **options):
    return observation.observe(data, Options.check(data, "HKY", **options), thin=thin, sizes=sizes)


@given(st.integers(0, 10**6), st.floats(1.3, 5), st.floats(-3.5, -1.3))
def test_errors_alone_make_next_to_no_alleles(seed, log_depth, log_error):
    error = 10**log_error
    counts = np.random.default_rng(seed).multinomial(int(10**log_depth), [1 - error, *[error / 3] * 3], (2, 3000))
    found = noise.assess(counts, counts.sum(axis=2), np.zeros(2), None, None)
    assert 3 * found.error == pytest.approx(error, abs=5 * np.sqrt(error / counts[0].sum()))
    assert np.count_nonzero(counts[..., 1:] >= found.cutoff[..., None]) <= 2


def test_cutoffs_are_poisson_quantiles():
    depth = np.array([10, 50, 300, 2000, 30_000])
    expected = stats.poisson.isf(1e-6, depth * 0.003) + 1
    assert noise._cutoffs(depth, 0.003, 0.001, 1e-6).tolist() == expected.tolist()


def test_a_callers_threshold_is_found_even_if_unstated():
    data = scenarios.pooled(1, called_at=0.05)[0]
    assert observe(data).floor == pytest.approx(0.05, abs=1e-3)
    assert observe(data.replace(min_frequency=0)).floor == pytest.approx(0.05, abs=2e-3)


def test_a_site_missing_at_one_time_counts_at_the_others():
    counts = np.tile([900, 100, 0, 0], (3, 4, 1))
    counts[0, 0] = counts[:, 1] = 0
    data = sfabc.SiteCounts(counts, [0, 1, 2], suspect=[False, False, False, True])
    found = observe(data)
    assert found.sites.tolist() == [0, 2] and found.design.depth.tolist() == [[0, 1000, 1000], [1000] * 3]
    assert not found.design.genomes.any()  # depth is never the pool size


def test_long_genomes_are_sampled_evenly_across_codon_positions(monkeypatch):
    monkeypatch.setattr(observation, "WORK_LIMIT", 2000)
    found = observe(sfabc.simulate(sites=9000, seed=1).data, thin=True)
    assert len(found.counts) * 7 == pytest.approx(2000, rel=0.2)
    assert np.ptp(np.bincount(found.sites % 3)) < 10


def test_segments_follow_contigs():
    data = sfabc.simulate(sites=30, seed=1).data.replace(contigs=["a", "b"], contig=[0] * 10 + [1] * 20)
    assert observe(data, linkage="segments").design.segment_end.tolist() == [10, 30]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.ones((2, 3)), [0, 1]), "shape"),
        ((-np.ones((2, 3, 4)), [0, 1]), "whole numbers"),
        ((np.full((2, 3, 4), 0.25), [0, 1]), "whole numbers"),
        ((np.ones((2, 3, 4)), [0, 0]), "times repeat"),
        ((np.ones((2, 3, 4)), [0, np.nan]), "finite"),
        ((np.ones((2, 3, 4)), [0, 1], [5]), "genomes must have the shape"),
        ((np.ones((2, 3, 4)), [0, 1], 0), "at least one genome"),
    ],
)
def test_bad_counts_are_named(arguments, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        sfabc.SiteCounts(*arguments)


def test_counts_are_sorted_by_time_and_cannot_change():
    counts = np.arange(16).reshape(2, 2, 4)
    data = sfabc.SiteCounts(counts, [5, 1], [30, None])
    counts[:] = 0
    assert data.times.tolist() == [1, 5] and data.genomes == (None, 30) and data.counts[0, 0, 0] == 8
    with pytest.raises(ValueError, match="read-only"):
        data.counts[0] = 1


def test_gaps_and_ambiguity_codes_are_missing_data():
    data = sfabc.SiteCounts.from_sequences(["-c-uR", "ACGTN"], [0, 0])
    assert data.depth.tolist() == [[1, 2, 1, 2, 0]] and data.deletions.tolist() == [[0, 0, 1, 0, 0]]


@pytest.mark.parametrize(
    ("design", "expected"),
    [
        ({"genomes": (20, 400, 25), "depth": 10_000}, [20, 0, 25]),
        ({"genomes": 40}, [40, 40, 40]),
        ({"genomes": 400, "called_at": 0.03}, [0, 0, 0]),
        ({"genomes": 30, "jackpots": 1.0}, [0, 0, 0]),
    ],
)
def test_a_small_even_pool_shows_its_size(design, expected):
    data = scenarios.pooled(1, **design)[0]
    found = observe(data, sizes=True).design.genomes
    assert found.tolist() == pytest.approx(expected, rel=0.05)
