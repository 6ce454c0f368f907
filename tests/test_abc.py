import dataclasses
import json
import math

import numpy as np
import pytest
from scipy import stats

import sfabc
from sfabc.abc import pipeline
from sfabc.abc.chains import Kernel
from sfabc.abc.regression import Moments, adjust
from sfabc.engine import Engine
from sfabc.layout import published_layout
from sfabc.observation import observe
from sfabc.options import Options
from sfabc.posterior import convergence, summarise
from sfabc.running import Workers
from tests import truth
from tests.peers import SHARED
from tests.studies import scenarios
from tests.studies.harness import fold


@pytest.fixture(scope="module")
def paper():
    return scenarios.exact(1)[0]


@pytest.fixture(scope="module")
def small():
    return scenarios.exact(3, genomes=15, sites=400)[0]


@pytest.fixture(scope="module")
def result(paper):
    return sfabc.estimate(paper, seed=1)


def codes(result):
    return [notice.code for notice in result.warnings]


def test_the_papers_design(result):
    assert result["N"].covers(3000) and result["mu"].covers(1e-5) and result["theta"].covers(0.06)
    assert 1.8 < fold(result["N"]) < 2.8 and 1.5 < fold(result["mu"]) < 2.3
    assert min(result.diagnostics["ess"].values()) >= 400 and max(result.diagnostics["rhat"].values()) < 1.02
    assert not result.warnings
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["settings"]["seed"] == 1


def test_threads_and_progress_change_nothing(paper, result, capsys):
    stages = []
    other = sfabc.estimate(paper, seed=1, threads=3, progress=lambda *report: stages.append(report))
    assert other.to_dict() == result.to_dict() and capsys.readouterr() == ("", "")
    assert {"training", "sampling"} <= {stage for stage, _ in stages} and all(0 <= x <= 1.001 for _, x in stages)


def test_an_interrupt_stops_the_run(paper):
    def interrupt(stage, _):
        if stage == "sampling":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sfabc.estimate(paper, seed=1, threads=2, progress=interrupt)


@pytest.mark.parametrize("fresh", [0.0, 1.0], ids=["walk", "independent"])
def test_a_chain_that_ignores_the_data_returns_the_prior(fresh):
    data = sfabc.simulate(times=(0, 10), genomes=1, sites=3, seed=1).data
    options = Options.check(data, "K80", priors={"N": (10, 1000), "mu": "uniform:1e-5,1e-3"})
    observation = observe(data, options)
    engine = Engine(observation, options, published_layout(observation.design), 1, Workers())
    centre = np.array([4.0, -8.0, 0.0])
    blind = Kernel(None, np.zeros((3, engine.core.statistics)), np.zeros(3), centre, np.eye(3) * 1.3, fresh, 1.0)
    trace, _ = engine.core.advance(engine.model, blind, [*centre, 0, 0, 0], 3000, 60, 1, 0)
    assert stats.kstest(trace[:, 0], stats.uniform(math.log(10), math.log(100)).cdf).pvalue > 1e-3
    assert stats.kstest(np.exp(trace[:, 1]), stats.uniform(1e-5, 99e-5).cdf).pvalue > 1e-3
    assert stats.kstest(trace[:, 2], stats.norm(1, 1.25).cdf).pvalue > 1e-3


@pytest.mark.parametrize("factors", [(300, 1 / 300), (1 / 100, 100), (1 / 50, 1)])
def test_a_poor_first_region_gives_the_same_answer(paper, result, monkeypatch, factors):
    monkeypatch.setattr(pipeline, "starting_values", lambda *_, **__: np.multiply((3000, 1e-5), factors))
    other = sfabc.estimate(paper, seed=1)
    for name in ("N", "mu"):
        assert dataclasses.astuple(other[name]) == pytest.approx(dataclasses.astuple(result[name]), rel=0.25)
    assert not other.warnings


def test_a_negative_slope_is_no_obstacle():
    datasets = (scenarios.exact(seed, genomes=10)[0] for seed in range(1, 200))
    data = next(data for data in datasets if sfabc.estimate(data, "ls", interval="none")["mu"].estimate < 0)
    assert sfabc.estimate(data, seed=1)["mu"].covers(1e-5)


def test_short_chains_say_so(small, monkeypatch):
    monkeypatch.setattr(pipeline, "DEFAULT", dataclasses.replace(pipeline.DEFAULT, steps=200, most_steps=200))
    assert "not-converged" in codes(sfabc.estimate(small, seed=1))


def test_priors_bound_the_posterior_in_the_users_units(small):
    found = sfabc.estimate(small, priors={"N": (40, 50)}, ploidy=2, generation_time=25, seed=1)
    assert 40 <= found["N"].lower < found["N"].upper <= 50 and found.units["N"] == "individuals"
    assert found.samples["theta"] == pytest.approx(4 * found.samples["N"] * found.samples["mu"] * 25)


def test_the_time_unit_does_not_matter(small):
    plain = sfabc.estimate(small, substitution="JC69", seed=1)
    scaled = sfabc.estimate(small.replace(times=small.times * 1e-7), substitution="JC69", seed=1)
    assert scaled["mu"].estimate == pytest.approx(plain["mu"].estimate * 1e7, rel=0.15)


def test_a_known_rate_gives_the_size_from_one_timepoint():
    found = sfabc.estimate(scenarios.exact(4, times=(7,))[0], mu=1e-5, seed=1)
    assert found["N"].covers(3000) and found["mu"] == sfabc.Estimate(1e-5, 1e-5, 1e-5)


def test_the_gamma_shape_and_kappa_are_recovered():
    data = scenarios.exact(5, kappa=8, shape=0.3, sites=1500)[0]
    nuisance = sfabc.estimate(data, seed=1).diagnostics["nuisance"]
    assert nuisance["gamma_shape"]["lower"] < 0.3 < nuisance["gamma_shape"]["upper"] < 0.7
    assert 4 < nuisance["kappa"]["lower"] < 8 < nuisance["kappa"]["upper"]
    assert "too many changes are transitions" in sfabc.estimate(data, substitution="JC69", seed=1).warnings[0].message


def test_reads_with_everything_wrong_at_once():
    data = scenarios.pooled(6, uneven=0.6, missing=0.3, artefacts=0.004, error=0.01, shape=0.3)[0]
    found = sfabc.estimate(data, seed=1)
    assert found["N"].covers(3000) and found["mu"].covers(1e-5) and fold(found["mu"]) < 4
    assert found.diagnostics["data"]["error_rate"] == pytest.approx(0.011, abs=0.002)


def test_one_moment_gives_bounds_only():
    counts = truth.reads(7, **truth.PAPER | {"times": (0, 1e-6, 2e-6), "genomes": 60, "depth": 500, "sites": 300})
    found = sfabc.estimate(sfabc.SiteCounts(counts, (0, 400, 800), 60), linkage="clonal", seed=1)
    assert codes(found) == ["no-temporal-signal"] and found["theta"].covers(0.06)
    assert (found["mu"].estimate, found["mu"].lower, found["N"].estimate, found["N"].upper) == (None,) * 4
    assert found["mu"].upper < 1e-5 and found["N"].lower > 3000


def test_growth_is_noticed_and_then_estimated():
    data = sfabc.simulate(N=20_000, growth=4e-3, times=(0, 400, 800, 1200), genomes=20, seed=1).data
    assert "population='exponential'" in sfabc.estimate(data, substitution="JC69", seed=1).warnings[0].message
    found = sfabc.estimate(data, population="exponential", substitution="JC69", seed=1)
    assert found["growth"].covers(4e-3) and found.diagnostics["comparison"]["population"]["verdict"] == "supported"


def test_a_richer_model_is_not_supported_without_change(small):
    found = sfabc.estimate(small, population="per-timepoint", clock="per-interval", substitution="JC69", seed=1)
    assert [test["verdict"] == "supported" for test in found.diagnostics["comparison"].values()] == [False, False]
    assert all(found[f"N_{t}"].covers(3000) and found[f"mu_{t}"].covers(1e-5) for t in range(3))


def test_deletions_as_a_fifth_state():
    data = sfabc.simulate(deletion_ratio=0.4, genomes=20, seed=1).data
    found = sfabc.estimate(data, deletions=True, substitution="JC69", seed=1)
    ratio = found.diagnostics["nuisance"]["deletion_ratio"]
    assert 0.2 < ratio["lower"] < 0.4 < ratio["upper"] < 0.7 and found["mu"].covers(1e-5)


def test_the_published_recipe_at_a_fiftieth_of_its_length(paper, result, monkeypatch):
    full = pipeline.PUBLISHED
    assert (full.training, full.chains, full.steps, full.thin) == (100_000, 3, 1_000_000, 1000)
    monkeypatch.setattr(pipeline, "PUBLISHED", dataclasses.replace(full, steps=20_000, most_steps=20_000, thin=20))
    found = sfabc.estimate(paper, "published", seed=1)
    assert found.samples["N"].shape == (3, 900) and found.diagnostics["statistics"] == 27
    assert found["mu"].covers(1e-5) and fold(found["N"]) > fold(result["N"])


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize(
    ("path", "options", "rate"),
    [
        ("rsv2/RSV2.nex", {"time_pattern": r"s(\d+)$"}, 2.32e-3),
        ("flu/Flu.nex", {}, 4.0e-3),
        ("hiv-env-p7/p7.fasta", {"time_pattern": r"p7[cp](\d+)"}, 7.6e-4),
    ],
)
def test_real_alignments_hold_the_reference_rate(path, options, rate):
    assert sfabc.estimate(sfabc.read(SHARED / "data" / path, **options), seed=1)["mu"].covers(rate)


@pytest.mark.parametrize(
    ("sequences", "times", "options", "cause"),
    [
        (["ACGT"] * 4, [0, 0, 1, 1], {}, "no variation"),
        (["ACGT", "ACGA"], [3, 3], {}, "only one timepoint"),
        (["ACGT", "ACG"], [0, 1], {}, "differ in length"),
        (["ACGT", "ACGA"], [0, 1], {"method": "beast"}, "method must be one of"),
        (["ACGT", "ACGA"], [0, 1], {"floor": 0.05}, "these counts are exact"),
        (["ACGT", "ACGA"], [0, 1], {"interval": "bootstrap"}, "belongs to method 'ls'"),
        (["ACGT", "ACGA"], [0, 1], {"priors": {"N": (1e5, 1e6), "mu": (0.1, 1)}}, "saturated"),
        (["ACGT", "ACGA"], [0, 1], {"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_named(sequences, times, options, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        sfabc.estimate(sfabc.SiteCounts.from_sequences(sequences, times), **options)


@pytest.mark.parametrize(("coarse", "tolerance"), [(False, 5e-3), (True, 0.2)])
def test_the_regression_is_least_squares(coarse, tolerance):
    rng = np.random.default_rng(1)
    features = rng.normal(5, [1, 30, 0, 0.1], (5000, 4)).astype(np.float32)
    targets = features @ rng.normal(size=(4, 2)) + rng.normal(size=(5000, 2))
    moments = Moments(features[:1500], targets[:1500], 0, coarse)
    moments.add(features[1500:], targets[1500:])
    weights, intercept = moments.solve(1e-9)
    design = np.column_stack([np.ones(5000), features])
    assert features @ weights.T + intercept == pytest.approx(
        design @ np.linalg.lstsq(design, targets, rcond=None)[0], abs=tolerance
    )


def test_adjustment_recovers_a_normal_posterior():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(40_000, 1))
    moved = adjust(x, x + rng.normal(size=x.shape) - 1.0, np.array([-np.inf]), np.array([np.inf]))
    assert (moved.mean(), moved.var()) == pytest.approx((0.5, 0.5), abs=0.02)


def test_interval_and_diagnostics_against_closed_forms():
    rng = np.random.default_rng(1)
    assert dataclasses.astuple(summarise(rng.exponential(size=(4, 50_000)))) == pytest.approx(
        (0.693, 0, 2.996), abs=0.04
    )
    chains = np.zeros((4, 20_000))
    for step in range(1, 20_000):
        chains[:, step] = 0.9 * chains[:, step - 1] + rng.normal(size=4)
    ess, rhat = convergence(chains)
    assert ess == pytest.approx(80_000 / 19, rel=0.15) and rhat < 1.005
    assert convergence(chains + np.array([[2], [0], [0], [0]]))[1] > 1.05
