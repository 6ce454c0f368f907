import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import sfabc
from sfabc.watterson import at_most
from tests import truth
from tests.peers import SHARED
from tests.studies import scenarios


def tavare(segregating, theta, n):
    """P(S = segregating), by the alternating series in exact arithmetic."""
    terms = (
        (-1) ** (j - 1) * math.comb(n - 2, j - 1) * (theta / (j + theta)) ** (segregating + 1) for j in range(1, n)
    )
    return (n - 1) / theta * sum(terms)


@pytest.mark.parametrize(("count", "theta", "n"), [(0, 1, 2), (3, 2, 10), (40, 5, 60), (12, 4, 200), (0, 1, 150)])
def test_the_distribution_of_segregating_sites_is_exact(count, theta, n):
    expected = sum(tavare(s, Fraction(theta), n) for s in range(count + 1))
    assert at_most(count, theta, n) == pytest.approx(float(expected), rel=1e-6)


def test_it_is_stable_for_thousands_of_genomes():
    rng, i = np.random.default_rng(1), np.arange(1, 5000)
    sites = (rng.geometric(i / (i + 80), (2000, len(i))) - 1).sum(axis=1)
    assert stats.kstest([at_most(s, 80, 5000) for s in sites[:500]], "uniform").pvalue > 1e-3


def test_watterson_by_hand():
    data = sfabc.SiteCounts.from_sequences(["AAAAAAAAAA", "CAAAAAAAAA", "CGAAAAAAAT", "AAAAAAAAAA"], [0] * 4)
    theta = sfabc.estimate_theta(data, "watterson")["theta"]
    assert theta.estimate == pytest.approx(3 / (1 + 1 / 2 + 1 / 3) / 10)
    assert float(sum(tavare(s, Fraction(10 * theta.upper), 4) for s in range(4))) == pytest.approx(0.025)
    assert float(sum(tavare(s, Fraction(10 * theta.lower), 4) for s in range(3))) == pytest.approx(0.975)


def test_watterson_allows_for_the_floor_and_errors():
    design = {"N": 250, "mu": 1e-5, "times": (0,), "genomes": 300, "sites": 3000, "depth": 400, "error": 0.005}
    found = [sfabc.estimate_theta(sfabc.SiteCounts(truth.reads(s, **design), [0]), "watterson") for s in range(1, 41)]
    values = [result["theta"].estimate for result in found]
    assert abs(np.mean(values) - 0.005) < 3 * stats.sem(values)
    assert sum(result["theta"].covers(0.005) for result in found) >= 35


def test_the_default_method_follows_the_data():
    data = scenarios.exact(1, times=(0,), genomes=10)[0]
    for given, method in ((data, "likelihood"), (data.replace(haplotypes=None), "abc")):
        result = sfabc.estimate_theta(given, seed=1)
        assert result.settings["method"] == method and list(result.parameters) == ["theta"]
        assert result["theta"].covers(0.06)


def test_frequencies_alone_can_reject_a_clock():
    """One sequence has nearly all the mutations."""
    rows = ["CGTA" * 40 + "ACGT" * 210, *["ACGT" * 250] * 5, "ACGT" * 249 + "ACGC"]
    lopsided, plain = sfabc.SiteCounts.from_sequences(rows, [0] * 7), scenarios.exact(1, times=(0,), genomes=10)[0]
    low, high = (sfabc.clock_test(data.replace(haplotypes=None), seed=1).p_value for data in (lopsided, plain))
    assert low < 0.1 < high


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
def test_a_synthetic_control_has_next_to_no_diversity():
    result = sfabc.estimate_theta(sfabc.read(SHARED / "data/sars2-control/control.bam"), seed=1)
    assert result["theta"].upper < 1.6e-4 and result.diagnostics["data"]["floor"].max() <= 0.03


def test_several_timepoints_are_refused():
    with pytest.raises(sfabc.InputError, match="one timepoint"):
        sfabc.estimate_theta(sfabc.simulate(seed=1).data)
