import numpy as np
import pytest
from scipy import stats

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.likelihood import clock_test
from sfabc.running import Workers
from tests.likelihood.helpers import RUN, codes, kuhner

DESIGNS = [{"genomes": 8}, {"genomes": 4, "times": (0, 1)}]


def p_values(seeds, **design):
    options = {"substitution": "K80", "replicates": 19, "workers": Workers()}
    return np.array([clock_test(kuhner(seed, **design), seed=seed, **options).p_value for seed in seeds])


@pytest.mark.parametrize("design", DESIGNS)
def test_p_is_uniform_under_a_clock(design):
    found = p_values(range(1, 61), sites=500, **design)
    assert stats.kstest(found - 0.025, "uniform").pvalue > 0.005


@pytest.mark.parametrize("design", DESIGNS)
def test_an_eightfold_spread_is_found(design):
    assert np.mean(p_values(range(1, 21), spread=8, **design) <= 0.05) >= 0.8


def test_threads_do_not_change_the_result_and_a_large_p_stops_early():
    data = kuhner(2, sites=500)
    with Workers(3) as workers:
        threaded = clock_test(data, seed=1, workers=workers)
    assert threaded.to_dict() == clock_test(data, **RUN).to_dict()
    assert threaded.p_value == 20 / threaded.settings["replicates"]


def test_no_variation_is_no_evidence():
    result = clock_test(SiteCounts.from_sequences(["ACGT"] * 3, np.zeros(3)), **RUN)
    assert (result.p_value, codes(result)) == (1, ["low-power"])


def test_two_sequences_are_refused():
    with pytest.raises(InputError, match="three or more"):
        clock_test(SiteCounts.from_sequences(["AC", "AG", "NN"], np.zeros(3)), **RUN)
