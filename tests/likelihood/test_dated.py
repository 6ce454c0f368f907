import io

import numpy as np
import pytest
from Bio import Phylo

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.likelihood import estimate
from sfabc.priors import Prior
from tests import truth
from tests.likelihood.helpers import RUN, codes, kuhner

SMALL = {"N": 1000, "mu": 2e-5, "times": (0, 500, 1000), "genomes": 4, "sites": 600}
JC69 = {"substitution": "JC69", **RUN}


def small(seed, stretch=1, **changes):
    rows, times = truth.sequences(seed, **SMALL | changes)
    return SiteCounts.from_sequences(rows, times * stretch)


def test_the_posterior_is_beasts():
    """BEAST 1.10.4 under JC69 with 5 million steps gave these, at an ESS of 289 for N and 204 for mu."""
    result = estimate(SiteCounts.from_sequences(*truth.sequences(5001, **truth.PAPER)), **JC69)
    beast = {"N": (3118, 2355, 4026), "mu": (1.034e-5, 8.31e-6, 1.247e-5), "theta": (0.0643, 0.0499, 0.0797)}
    for name, (median, lower, upper) in beast.items():
        assert result[name].estimate == pytest.approx(median, rel=0.04)
        assert (result[name].lower, result[name].upper) == pytest.approx((lower, upper), rel=0.08)
    assert codes(result) == []
    assert min(result.diagnostics["ess"].values()) >= 400
    assert result.samples["N"].shape[0] == 4


def test_the_default_model_finds_the_transition_bias_and_the_site_rates():
    """Four rate categories stand in for a continuous truth, which puts the shape about 15% low on average."""
    design = {"mu": 1e-4, "kappa": 8, "frequencies": (0.4, 0.1, 0.2, 0.3), "shape": 0.3, "genomes": 3}
    results = [estimate(small(seed, **design), **RUN) for seed in range(1, 6)]
    for name, value in {"mu": 1e-4, "kappa": 8, "gamma_shape": 0.3}.items():
        found = [(result.parameters | result.diagnostics)[name].estimate for result in results]
        assert np.median(found) == pytest.approx(value, rel=0.3)


def test_the_time_unit_only_rescales():
    one, other = (estimate(small(1, stretch), **JC69) for stretch in (1, 2**-30))
    assert other["N"].estimate * 2**30 == pytest.approx(one["N"].estimate, rel=0.1)
    assert other["mu"].estimate / 2**30 == pytest.approx(one["mu"].estimate, rel=0.1)
    tree = Phylo.read(io.StringIO(one.diagnostics["newick"]), "newick")
    assert tree.distance("sequence 12") - tree.distance("sequence 1") == pytest.approx(1000)


def test_without_data_the_priors_come_back():
    data = SiteCounts.from_sequences(["NNN"] * 4, [0, 0, 30, 50])
    result = estimate(data, priors={"N": Prior.log_uniform(10, 1000), "mu": Prior.uniform(0, 1e-4)}, **JC69)
    assert np.quantile(np.log10(result.samples["N"]), [0.1, 0.5, 0.9]) == pytest.approx([1.2, 2, 2.8], abs=0.1)
    assert np.quantile(result.samples["mu"], [0.1, 0.5, 0.9]) == pytest.approx([1e-5, 5e-5, 9e-5], abs=5e-6)


def test_a_known_rate_gives_the_size_from_one_timepoint():
    result = estimate(small(1, times=(0,), genomes=12), mu=2e-5, **JC69)
    assert result["mu"].lower == result["mu"].upper == 2e-5
    assert 200 < result["N"].lower < 1000 < result["N"].upper < 5000
    assert result["theta"].estimate == pytest.approx(4e-5 * result["N"].estimate)


def test_times_too_close_give_no_temporal_signal():
    assert codes(estimate(small(1, times=(0, 1, 2)), **JC69)) == ["no-temporal-signal"]


def test_a_single_lineage_leaves_the_size_without_a_lower_bound():
    rows = ["C" * 5 * i + "A" * (200 - 5 * i) for i in range(4)]
    result = estimate(SiteCounts.from_sequences(rows, range(4)), **JC69)
    assert "no-diversity" in codes(result)
    assert result["N"].lower is None
    assert result["mu"].lower < 0.025 < result["mu"].upper


def test_the_relaxed_clock_sees_rate_variation():
    design = {"times": (0, 1, 2), "genomes": 4, "sites": 1000, "theta": 0.05}
    for spread, expected in (1, False), (20, True):
        result = estimate(kuhner(3, spread=spread, **design), clock="relaxed", substitution="K80", **RUN)
        assert ("rate-variation" in codes(result)) == expected
        assert result["mu"].lower < 0.025 < result["mu"].upper


@pytest.mark.parametrize(
    ("rows", "times", "options", "message"),
    [
        (["AC", "AC"], [0, 1], {}, "do not vary"),
        (["AC", "AG", "NN"], [0, 0, 1], {}, "two or more times"),
        (["AC", "AG"], [0, 0], {"priors": {"N": Prior()}}, "two or more times"),
        (["AC", "AG"], [0, 1], {"mu": 1e6}, "unrelated"),
        (["AC", "AG"], [0, 1], {"mu": 1e-200}, "out of all proportion"),
        (["AC", "AG"], [0, 1], {"mu": 1, "priors": {"mu": Prior.uniform(0, 1)}}, "not both"),
    ],
)
def test_refusals(rows, times, options, message):
    with pytest.raises(InputError, match=message):
        estimate(SiteCounts.from_sequences(rows, times), **options, **RUN)
