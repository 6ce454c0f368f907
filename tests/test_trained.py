import dataclasses
import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sfabc
from sfabc.abc import cells
from tests.studies import scenarios
from tests.studies.harness import fold

RANGES = {"N": (2100, 4500), "mu": (7e-6, 1.5e-5)}


@pytest.fixture(scope="module")
def datasets():
    return [scenarios.exact(seed)[0] for seed in range(1, 61)]


@pytest.fixture(scope="module")
def estimator(datasets):
    return sfabc.train(datasets[0], **RANGES, seed=1, threads=2)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(cells, "TRAINING", 3000)
    monkeypatch.setattr(cells, "KEPT", 4000)


def test_it_covers_and_is_as_sharp_as_estimate(estimator, datasets):
    results = [estimator.estimate(data) for data in datasets]
    full = [sfabc.estimate(data, seed=1) for data in datasets[:8]]
    for name, value in (("N", 3000), ("mu", 1e-5)):
        assert sum(result[name].covers(value) for result in results) >= 52
        ratios = [fold(one[name]) / fold(other[name]) for one, other in zip(results, full, strict=False)]
        assert np.median(ratios) == pytest.approx(1, abs=0.12)


def test_it_holds_for_nuisances_unlike_the_training_datas(estimator):
    results = [estimator.estimate(scenarios.exact(seed, kappa=8, shape=0.5)[0]) for seed in range(1, 41)]
    assert sum(result["mu"].estimate is not None and result["mu"].covers(1e-5) for result in results) >= 33


def test_threads_share_it(estimator, datasets):
    with ThreadPoolExecutor(4) as pool:
        shared = [result.to_dict() for result in pool.map(estimator.estimate, datasets)]
    assert shared == [estimator.estimate(data).to_dict() for data in datasets]


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ({"times": (0, 400, 900)}, "times from the first sample 0, 400, 900, not 0, 400, 800"),
        ({"times": (0, 800)}, "times"),
        ({"genomes": 41}, "genomes"),
        ({"sites": 800}, "sites 800, not 750"),
        ({"depth": 500}, "trained on exact counts"),
        ({"substitution": "HKY", "kappa": 2, "frequencies": (0.45, 0.05, 0.05, 0.45)}, "base frequencies"),
    ],
)
def test_another_design_is_refused(estimator, design, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        estimator.estimate(sfabc.simulate(seed=1, **design).data)


def test_only_differences_of_time_matter(estimator, datasets):
    later = datasets[1].replace(times=datasets[1].times + 2000)
    assert estimator.estimate(later).parameters == estimator.estimate(datasets[1]).parameters


@pytest.mark.parametrize("truth", [{"N": 100}, {"N": 100_000}, {"mu": 3e-4}, {"mu": 2e-7}])
def test_data_far_outside_get_no_answer(estimator, truth):
    result = estimator.estimate(sfabc.simulate(seed=1, **truth).data)
    assert result.warnings[0].code == "outside-training" and result["N"] == sfabc.Estimate(None, None, None)


def test_reads_must_be_about_as_deep_and_complete(quick):
    def reads(seed, **design):
        return scenarios.pooled(seed, **design)[0].replace(genomes=400)

    estimator = sfabc.train(reads(1), N=(40, 88), mu=RANGES["mu"], linkage="clonal", generation_time=50, seed=1)
    result = estimator.estimate(reads(2, depth=2500))
    assert result["N"].covers(60) and fold(result["N"]) < 4 and result.units["N"] == "individuals"
    for design in ({"depth": 200}, {"missing": 0.2}, {"called_at": 0.05}):
        with pytest.raises(sfabc.InputError, match="another design"):
            estimator.estimate(reads(2, **design))


def test_training_does_not_depend_on_threads(quick, datasets):
    one, two = (sfabc.train(datasets[0], **RANGES, substitution="JC69", seed=2, threads=k) for k in (1, 3))
    assert one.estimate(datasets[1]).to_dict() == two.estimate(datasets[1]).to_dict()


def test_saving(estimator, datasets, tmp_path):
    estimator.save(path := tmp_path / "paper.npz")
    assert sfabc.Estimator.load(path).estimate(datasets[1]).to_dict() == estimator.estimate(datasets[1]).to_dict()
    with pytest.raises(sfabc.InputError, match="exists"):
        estimator.save(path)
    assert list(tmp_path.iterdir()) == [path]


def test_files_that_are_no_estimators(estimator, tmp_path):
    estimator.save(path := tmp_path / "file.npz")
    whole = path.read_bytes()
    for content in (b"", b"time\tpos\n", whole[:-100], whole[:100_000] + b"x" * 9 + whole[100_009:]):
        path.write_bytes(content)
        with pytest.raises(sfabc.InputError, match="not a saved sfabc estimator"):
            sfabc.Estimator.load(path)
    np.savez(path, sfabc_estimator=np.array(dataclasses.replace(estimator), object))
    with pytest.raises(sfabc.InputError, match="not a saved"):
        sfabc.Estimator.load(path)
    np.savez(path, sfabc_estimator=np.array(json.dumps({"format": 2, "version": "9"})))
    with pytest.raises(sfabc.InputError, match="newer sfabc 9"):
        sfabc.Estimator.load(path)


@pytest.mark.parametrize(
    ("ranges", "cause"),
    [
        ({"N": (10, 1)}, "range"),
        ({"N": 10}, "range"),
        ({"mu": (1e-5, math.inf)}, "positive"),
        ({"mu": (0.1, 1)}, "saturated"),
        ({"N": (1e-100, 1e100), "mu": (1e-100, 1)}, "limit"),
    ],
)
def test_bad_ranges(datasets, ranges, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        sfabc.train(datasets[0], **RANGES | ranges)
