"""The simulator against closed forms and msprime. Bounds come from sampling error."""

import io
import math

import msprime
import numpy as np
import pytest
from Bio import Phylo
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

import sfabc
from sfabc.simulation import evolve
from tests import truth

SKEWED = (0.4, 0.1, 0.2, 0.3)
UNEVEN = {"N": 2000, "times": (0, 150, 900), "genomes": (7, 1, 12), "sites": 120}


def describe(data):
    """Measures of a dataset that share no code with the package's statistics."""
    f = data.counts / data.counts.sum(axis=2, keepdims=True)
    present = data.counts.any(axis=0)
    alleles = present.sum(axis=1)
    pairs = [(0, 0), (-1, -1), (0, -1), (1, -1)]
    return [
        *((1 - (f[a] * f[b]).sum(axis=1)).mean() for a, b in pairs),
        *((alleles == k).sum() for k in (1, 3, 4)),
        ((alleles == 2) & (present[:, 0] == present[:, 2])).sum(),  # transitions
        (data.counts.sum(axis=0) == 1).sum(),
        *f.mean(axis=(0, 1))[:2],
    ]


def assert_same_distribution(ours, theirs):
    for column, (x, y) in enumerate(zip(np.transpose(ours), np.transpose(theirs), strict=True)):
        assert abs(x.mean() - y.mean()) <= 4 * math.hypot(stats.sem(x), stats.sem(y)) + 1e-6, column
        assert stats.ks_2samp(x.round(5), y.round(5), method="asymp").pvalue > 1e-4, column


def assert_like_msprime(ours, theirs, replicates=250):
    assert_same_distribution(
        [describe(sfabc.simulate(seed=seed, **ours).data) for seed in range(4 * replicates)],
        [describe(sfabc.SiteCounts.from_sequences(*truth.sequences(s + 1, **theirs))) for s in range(replicates)],
    )


@pytest.mark.parametrize("mu", [1e-5, 3e-4], ids=["low", "saturating"])
@pytest.mark.parametrize(
    ("substitution", "model"),
    [
        ("JC69", {}),
        ("K80", {"kappa": 5}),
        ("HKY", {"kappa": 6, "frequencies": SKEWED}),
        ("HKY+G", {"kappa": 6, "frequencies": SKEWED, "shape": 0.4}),
    ],
)
def test_each_substitution_model_agrees_with_msprime(substitution, model, mu):
    ours = {{"shape": "gamma_shape"}.get(name, name): value for name, value in model.items()}
    assert_like_msprime(UNEVEN | ours | {"mu": mu, "substitution": substitution}, UNEVEN | model | {"mu": mu})


def test_growth_agrees_with_msprime():
    demography = msprime.Demography.isolated_model([2000], growth_rate=[2e-3])
    assert_like_msprime(UNEVEN | {"mu": 3e-5, "growth": 2e-3}, UNEVEN | {"mu": 3e-5, "demography": demography})


def test_changing_sizes_and_rates_agree_with_msprime():
    sizes, factors = (500, 100, 4000), np.array([1, 6, 0.5])
    history = {
        "demography": truth.changing_size(UNEVEN["times"], sizes),
        "epochs": truth.changing_rate(UNEVEN["times"], factors),
    }
    assert_like_msprime(UNEVEN | {"N": sizes, "mu": 3e-5 * factors}, UNEVEN | history | {"mu": 3e-5})


def test_f84_follows_msprimes_rate_matrix():
    model = msprime.F84(4.0, equilibrium_frequencies=np.array(SKEWED))
    rates = model.transition_matrix - np.eye(4)
    expected = np.array(SKEWED)[:, None] * linalg.expm(rates * 0.8 / -(SKEWED @ np.diag(rates)))
    a, b = evolve([2, 2, -1], [0.5, 0.3, 0], sites=200_000, substitution="F84", kappa=4, frequencies=SKEWED, seed=1)
    assert stats.chisquare(np.bincount(4 * a + b), 200_000 * expected.ravel()).pvalue > 1e-3


@pytest.mark.parametrize("genomes", [30, 3000])
def test_simulated_reads_agree_with_an_independent_sampler(genomes):
    """Large pools are followed from their ancestors, and reads are drawn by an approximation."""
    design = {"N": 3000, "mu": 1e-5, "times": (0, 20, 500), "genomes": genomes, "sites": 300}
    options = {"substitution": "JC69", "linkage": "clonal", "floor": 0.03, "error_rate": 0.003}
    theirs = []
    for seed in range(1, 121):
        data = sfabc.SiteCounts(truth.reads(seed, depth=300, error=0.003, **design), design["times"], genomes)
        theirs.append(list((named := sfabc.observed_statistics(data, **options)).values()))
    ours = sfabc.simulate_statistics(data, [3000] * 3000, 1e-5, nuisance={"artefacts": 1e-12}, seed=1, **options)
    chosen = [i for i, name in enumerate(named) if name.startswith(("mean", "drift", "pattern", "sites", "category"))]
    assert_same_distribution(ours[:, chosen].astype(float), np.array(theirs)[:, chosen])


def test_mean_distances_match_the_closed_form():
    data = sfabc.simulate(seed=1).data
    table = sfabc.simulate_statistics(data, [3000] * 40_000, 1e-5, statistics="published", substitution="JC69", seed=1)
    damping = 1 + 4 * 0.06 / 3
    between = [0.75 * (1 - math.exp(-4e-5 * gap / 3) / damping) for gap in (400, 400, 800)]
    means = table[:, :6].astype(float)
    assert np.all(abs(means.mean(axis=0) - ([39 / 40 * 0.06 / damping] * 3 + between)) < 4 * stats.sem(means))


def test_gaps_thin_simulated_counts_as_they_did_the_data():
    counts = np.zeros((1, 400, 4), int)
    counts[0, :, 0] = np.repeat([2, 15], 200)
    data = sfabc.SiteCounts(counts, [0], 20, exact=True)
    table = sfabc.simulate_statistics(data, [100] * 20_000, 1e-4, statistics="published", substitution="JC69", seed=1)
    expected = (1 / 2 + 14 / 15) / 2 * 0.02 / (1 + 0.08 / 3)
    assert abs(table[:, 0].mean() - expected) < 4 * stats.sem(table[:, 0])


def test_blocks_divide_the_variance_between_genealogies():
    data = sfabc.simulate(times=[0], genomes=2, sites=80_000, mu=1e-6, seed=1).data
    options = {"statistics": "published", "substitution": "JC69", "seed": 1}
    for blocks in (1, 8):
        distances = sfabc.simulate_statistics(data, [3000] * 4000, 1e-6, linkage=blocks, **options)[:, 0]
        assert distances.var() / distances.mean() ** 2 == pytest.approx(1 / blocks, rel=0.15)


def test_deletions_arise_at_their_rate():
    run = [sfabc.simulate(times=[0], genomes=2, mu=1e-6, sites=4000, deletion_ratio=0.5, seed=s) for s in range(300)]
    deleted = sum(a != b and "-" in (a, b) for one in run for a, b in zip(*one.sequences, strict=True))
    changed = sum(a != b and "-" not in (a, b) for one in run for a, b in zip(*one.sequences, strict=True))
    assert deleted / changed == pytest.approx(0.5, rel=0.08)


@pytest.mark.parametrize(("pattern", "copied"), [("independent", 0.5), ("correlated", 0.75), ("even", 8 / 17)])
def test_fast_and_slow_branches(pattern, copied):
    same = []
    for seed in range(200):
        run = sfabc.simulate(times=[0], genomes=10, sites=5, spread=4, rate_pattern=pattern, seed=seed)
        timed, rated = (Phylo.read(io.StringIO(run.newick(unit)), "newick") for unit in ("time", "substitutions"))
        clades = list(zip(timed.find_clades(), rated.find_clades(), strict=True))[1:]
        rate = {a: round(b.branch_length / a.branch_length / 1e-5, 4) for a, b in clades}
        assert set(rate.values()) <= {0.4, 1.6}
        assert pattern != "even" or list(rate.values()).count(0.4) == 9
        assert run.adjusted_theta == pytest.approx(
            0.06 * rated.total_branch_length() / timed.total_branch_length() / 1e-5
        )
        same += [rate[clade] == rate[child] for clade in rate for child in clade]
    assert np.mean(same) == pytest.approx(copied, abs=0.03)


@given(
    st.integers(0, 2**62), st.lists(st.integers(1, 9), min_size=1, max_size=6), st.floats(-7, -2.5), st.integers(1, 4)
)
def test_counts_in_the_core_are_those_of_the_sequences(seed, genomes, log_mu, blocks):
    times = 100 * np.arange(len(genomes))
    run = sfabc.simulate(times=times, genomes=genomes, sites=70, mu=10**log_mu, blocks=blocks, seed=seed)
    options = {"statistics": "published", "substitution": "JC69", "linkage": blocks}
    simulated = sfabc.simulate_statistics(run.data, 3000, 10**log_mu, seed=seed, **options)[0]
    assert run.data.genomes == tuple(genomes)
    if blocks == 1:  # writing out sequences draws numbers between blocks
        assert simulated.tolist() == pytest.approx(
            list(sfabc.observed_statistics(run.data, **options).values()), abs=1e-6
        )
    assert simulated[0] == 0 or genomes[0] > 1


def test_the_tree_has_the_sampling_times():
    run = sfabc.simulate(times=(0, 50, 700), genomes=(2, 3, 1), mu=(1e-5, 4e-5, 2e-6), seed=4)
    tree = Phylo.read(io.StringIO(run.newick()), "newick")
    offsets = [tree.distance(tip) - float(tip.name.split("_")[1]) for tip in tree.get_terminals()]
    assert len(offsets) == 6 and np.ptp(offsets) < 1e-4


def test_statistics_do_not_depend_on_threads():
    data = sfabc.simulate(depth=500, seed=1).data
    one, three = (sfabc.simulate_statistics(data, np.linspace(1e3, 5e3, 300), 1e-5, seed=9, threads=k) for k in (1, 3))
    assert np.array_equal(one, three) and len(np.unique(one[:, 0])) > 290


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"N": -1}, "N must be a positive"),
        ({"times": (5, 5)}, "times must increase"),
        ({"genomes": (1, 2)}, "one per timepoint"),
        ({"kappa": 3}, "JC69 has no kappa"),
        ({"substitution": "HKY"}, "needs kappa"),
        ({"sites": 10**8}, "limit"),
        ({"mu": 1e3}, "mutations"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        sfabc.simulate(**options)
