import io
import json
import math

import numpy as np
import pytest
from Bio import Phylo
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize

from sfabc.counts import SiteCounts
from sfabc.errors import InputError
from sfabc.likelihood import chains, clock_test, estimate, estimate_theta
from sfabc.likelihood.curve import with_shared_rate
from sfabc.running import Workers
from tests.likelihood import twin
from tests.likelihood.helpers import RUN, codes, kuhner


def ends(found):
    return found.estimate, found.lower, found.upper


def test_two_sequences_give_the_exact_curve():
    same, unlike = 470, 30
    data = SiteCounts.from_sequences(["A" * (same + unlike), "A" * same + "C" * unlike], [0, 0])

    def log_likelihood(theta):
        distance = np.linspace(1e-6, 0.3, 3000)
        p = 0.75 * -np.expm1(-4 * distance / 3)
        return math.log(integrate.simpson(p**unlike * (1 - p) ** same * np.exp(-distance / theta) / theta, x=distance))

    best = optimize.minimize_scalar(lambda theta: -log_likelihood(theta), bounds=(0.01, 1), method="bounded").x
    lower, upper = (
        optimize.brentq(lambda theta: log_likelihood(best) - log_likelihood(theta) - 1.9207, best, end)
        for end in (1e-3, 10)
    )
    result = estimate_theta(data, clock="strict", substitution="JC69", **RUN)
    assert ends(result["theta"]) == pytest.approx((best, lower, upper), rel=0.02)
    curve = result.diagnostics["curve"]
    exact = np.array([log_likelihood(theta) - log_likelihood(best) for theta in curve["theta"]])
    assert curve["log_likelihood"][exact > -4] == pytest.approx(exact[exact > -4], abs=0.1)


@pytest.mark.parametrize("seed", [100_002, 100_005])
def test_few_variable_sites_give_the_exact_curve_of_infinite_sites(seed):
    data = kuhner(seed, theta=0.002)
    theta = np.geomspace(2e-5, 2e-2, 2000)
    curve = np.log(twin.infinite_sites(data.haplotypes.bases, theta * data.sites))
    inside = theta[curve > curve.max() - 1.9207]
    found = estimate_theta(data, clock="strict", **RUN)["theta"]
    assert ends(found) == pytest.approx((theta[curve.argmax()], inside[0], inside[-1]), rel=0.08)


def test_no_variation_gives_zero_and_wattersons_bound():
    data = SiteCounts.from_sequences(["ACGT" * 250] * 10, np.zeros(10))
    bound = optimize.brentq(lambda theta: np.log1p(1000 * theta / np.arange(1, 10)).sum() - 1.9207, 0, 1)
    strict = estimate_theta(data, clock="strict", **RUN)["theta"]
    assert ends(strict) == pytest.approx((0, 0, bound), rel=0.1)
    assert estimate_theta(data, **RUN)["theta"].upper > 1.1 * strict.upper


def test_a_shared_rate_turns_an_exponential_curve_into_a_power():
    grid = np.linspace(-9, 4, 400)
    wider, curve = with_shared_rate(grid, [np.exp(-np.exp(grid))], [0.8], flat=True)
    near = wider < 4
    assert curve[near] == pytest.approx((1 + 0.64 * np.exp(wider[near])) ** (-1 / 0.64), abs=1e-3)


def test_the_default_widens_and_warns_only_where_rates_vary():
    for spread, warnings, least, most in (1, [], 0.95, 1.3), (math.inf, ["rate-variation"], 1.5, 8):
        data = kuhner(2, spread=spread)
        strict, default = (estimate_theta(data, clock=clock, substitution="K80", **RUN) for clock in ("strict", None))
        widths = [math.log(result["theta"].upper / result["theta"].lower) for result in (strict, default)]
        assert (codes(strict), codes(default)) == ([], warnings)
        assert least < widths[1] / widths[0] < most


def test_heating_keeps_the_answer_and_adapts_its_temperatures():
    data = kuhner(4, theta=0.02, sites=1000)
    cold, heated = (estimate_theta(data, clock="strict", substitution="F84", heating=n, **RUN) for n in (0, 2))
    assert ends(heated["theta"]) == pytest.approx(ends(cold["theta"]), rel=0.05)
    first, second, third = heated.diagnostics["temperatures"]
    assert 1 == first < second < third
    assert all(0.15 < rate < 0.6 for rate in heated.diagnostics["swap_rates"])


def test_a_seed_gives_one_result_at_any_thread_count():
    data = kuhner(5, theta=0.01, genomes=5)
    with Workers(3) as workers:
        threaded = estimate_theta(data, seed=1, workers=workers).to_dict()
    assert threaded == estimate_theta(data, **RUN).to_dict()
    assert threaded["parameters"] != estimate_theta(data, seed=2, workers=Workers()).to_dict()["parameters"]


def test_a_run_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(chains, "FIRST_SWEEPS", (40, 40))
    monkeypatch.setattr(chains, "MOST_WORK", 1)
    assert codes(estimate_theta(kuhner(1), clock="strict", **RUN)) == ["not-converged"]


def test_the_newick_tree_holds_any_names_and_the_clades():
    names = ["a b", "c,(d):e;", "[f]", "g_0"]
    rows = ["A" * 80, "A" * 79 + "G", "C" * 20 + "A" * 60, "C" * 20 + "T" + "A" * 59]
    data = SiteCounts.from_sequences(rows, np.zeros(4), names=names)
    tree = Phylo.read(io.StringIO(estimate_theta(data, clock="strict", **RUN).diagnostics["newick"]), "newick")
    assert sorted(sorted(tip.name for tip in clade.get_terminals()) for clade in tree.root) == [
        ["[f]", "g_0"],
        ["a b", "c,(d):e;"],
    ]
    assert np.ptp([tree.distance(tip) for tip in tree.get_terminals()]) < 1e-6
    quoted = SiteCounts.from_sequences(rows[:2], [0, 0], names=["it's", "b"])
    assert "'it''s':" in estimate_theta(quoted, clock="strict", **RUN).diagnostics["newick"]


def test_suspect_sites_are_left_out():
    data = kuhner(6, theta=0.02, genomes=4, sites=400)
    marked = estimate_theta(data.replace(suspect=np.arange(400) >= 200), clock="strict", **RUN)
    assert marked["theta"] == estimate_theta(data.select(slice(200)), clock="strict", **RUN)["theta"]


def test_unrelated_sequences_have_no_upper_bound():
    rows = ["".join(row) for row in np.random.default_rng(1).choice(list("ACGT"), (4, 200))]
    result = estimate_theta(SiteCounts.from_sequences(rows, np.zeros(4)), clock="strict", substitution="JC69", **RUN)
    assert "saturated" in codes(result)
    assert result["theta"].upper is None


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (SiteCounts(np.ones((1, 3, 4), int), [0]), {}, "need aligned sequences"),
        (SiteCounts.from_sequences(["AC"], [0]), {}, "from 2 to"),
        (SiteCounts.from_sequences(["A"] * 5001, np.zeros(5001)), {}, "to 5,000 sequences"),
        (SiteCounts.from_sequences(["AN", "NC"], [0, 0]), {}, "no site has a base in two"),
        (SiteCounts.from_sequences(["AC", "AG"], [0, 1]), {}, "one time"),
        (SiteCounts.from_sequences(["AC", "AG"], [0, 0]), {"clock": "loose"}, "clock must be"),
        (SiteCounts.from_sequences(["AC", "AG"], [0, 0]), {"heating": 8}, "heating must be"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        estimate_theta(data, **options, **RUN)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    samples=st.integers(1, 6).flatmap(
        lambda sites: st.lists(
            st.tuples(st.text("AAACGTN-", min_size=sites, max_size=sites), st.sampled_from([0, 0, 0, 7.5])),
            min_size=1,
            max_size=5,
        )
    ),
    clock=st.sampled_from(["strict", "relaxed"]),
)
def test_any_alignment_gives_ordered_numbers_or_an_input_error(samples, clock):
    data = SiteCounts.from_sequences(*zip(*samples, strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chains, "FIRST_SWEEPS", (100, 100))
        patch.setattr(chains, "MOST_WORK", 1)
        try:
            result = (estimate if len(data.times) > 1 else estimate_theta)(data, clock=clock, **RUN)
            json.dumps(result.to_dict(), allow_nan=False)
            for found in result.parameters.values():
                numbers = [x for x in (0, found.lower, found.estimate, found.upper, math.inf) if x is not None]
                assert numbers == sorted(numbers)
            assert 0 < clock_test(data, replicates=19, **RUN).p_value <= 1
        except InputError:
            pass
