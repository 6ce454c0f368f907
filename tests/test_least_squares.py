import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import sfabc
from sfabc.engine import Engine
from sfabc.layout import published_layout
from sfabc.least_squares import Equations
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.running import Workers
from tests import truth, twin


def point(data, **options):
    return sfabc.estimate(data, "ls", interval="none", **options)


def matrix(times, **options):
    return point(sfabc.simulate(times=times, seed=1).data, **options).diagnostics["design_matrix"].tolist()


def test_equation_6():
    assert matrix((0, 200, 400)) == [[1, 0], [1, 0], [1, 0], [1, 200], [1, 200], [1, 400]]


def test_equation_8():
    assert matrix((0, 30, 100), population="per-timepoint") == [
        [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 30], [0, 1, 0, 70], [1, 0, 0, 100],
    ]  # fmt: skip


def test_equation_10():
    assert matrix((0, 30, 100), clock="per-interval") == [
        [1, 0, 0], [1, 0, 0], [1, 0, 0], [1, 30, 0], [1, 0, 70], [1, 30, 70],
    ]  # fmt: skip


@given(st.integers(0, 10**6), st.integers(3, 9), st.booleans(), st.booleans(), st.booleans())
def test_expected_distances_return_the_parameters(seed, timepoints, thetas, rates, corrected):
    rng = np.random.default_rng(seed)
    times, genomes = np.cumsum(rng.uniform(10, 500, timepoints)), rng.integers(2, 30, timepoints)
    theta = np.resize(rng.uniform(0.001, 0.4, timepoints if thetas else 1), timepoints)
    mu = np.resize(rng.uniform(1e-6, 1e-4, timepoints - 1 if rates else 1), timepoints - 1)
    elapsed = np.concatenate([[0], np.cumsum(mu * np.diff(times))])
    distances = []
    for a, b in [(t, t) for t in range(timepoints)] + twin.pairs_of(timepoints):
        expected = 0.75 * (1 - np.exp(-4 / 3 * (elapsed[b] - elapsed[a])) / (1 + 4 / 3 * theta[a]))
        expected *= 1 - (a == b) / genomes[a]
        distances.append(expected if corrected else theta[a] + elapsed[b] - elapsed[a])

    data = sfabc.simulate(times=times, genomes=genomes, sites=10, seed=1).data
    observation = observe(data, options := Options.check(data, "JC69"))
    engine = Engine(observation, options, published_layout(observation.design), 1, Workers())
    found = Equations(engine, thetas=thetas, rates=rates, corrected=corrected).solve(np.array(distances))[1]
    assert found == pytest.approx([*theta[: None if thetas else 1], *mu[: None if rates else 1]], rel=1e-5)


def test_raw_equations_are_ordinary_least_squares_on_the_papers_distances():
    data = sfabc.SiteCounts.from_sequences(*truth.sequences(3, **truth.PAPER))
    means = [value for name, value in twin.published(data.counts).items() if name.startswith("mean")]
    slope, intercept = np.polyfit([0, 0, 0, 400, 400, 800], means, 1)
    result = point(data, corrected=False)
    assert result.diagnostics["distances"] == pytest.approx(means, rel=1e-5)
    assert (result["theta"].estimate, result["mu"].estimate) == pytest.approx((intercept, slope), rel=1e-3)


@pytest.mark.parametrize("reads", [{}, {"depth": 60, "error_rate": 0.005}], ids=["exact", "reads"])
def test_five_genomes_give_unbiased_estimates(reads):
    results = [point(sfabc.simulate(genomes=5, blocks=8, seed=seed, **reads).data) for seed in range(400)]
    for name, true in (("theta", 0.06), ("mu", 1e-5)):
        values = [result[name].estimate for result in results]
        assert abs(np.mean(values) - true) < 3.5 * stats.sem(values)


def test_simulated_intervals_cover_where_the_bootstrap_does_not():
    covered = {"simulation": 0, "bootstrap": 0}
    for seed in range(1, 26):
        data = sfabc.SiteCounts.from_sequences(*truth.sequences(seed, **truth.PAPER))
        for interval in covered:
            theta = sfabc.estimate(data, "ls", interval=interval, substitution="JC69", seed=seed)["theta"]
            covered[interval] += theta.lower <= 0.06 <= theta.upper
    assert covered["simulation"] >= 21 and covered["bootstrap"] <= 15


def test_a_model_that_cannot_be_identified_is_refused():
    data = sfabc.simulate(genomes=(1, 9, 9), seed=1).data
    assert "theta_0" in point(data, population="per-timepoint")
    with pytest.raises(sfabc.InputError, match="cannot identify theta_0, mu_1"):
        point(data, population="per-timepoint", clock="per-interval")


def test_a_negative_slope_gives_no_size():
    data = sfabc.SiteCounts.from_sequences(["AAAC", "CCAA", "AAAC", "CCAA"], [0, 0, 9, 9])
    result = point(data)
    assert result["mu"].estimate < 0 and result["N"].estimate is None
    assert [notice.code for notice in result.warnings] == ["no-temporal-signal"]
