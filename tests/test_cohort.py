import functools
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sfabc
from sfabc.cli import main
from tests.peers import ROOT

DESIGN = {"genomes": 10, "sites": 200}
QUICK = {"method": "ls", "substitution": "JC69", "seed": 1}


@pytest.fixture(scope="module")
def parts():
    return sfabc.replicates(50, seed=1, **DESIGN)


@pytest.fixture(scope="module")
def serial(parts):
    return sfabc.estimate_many(parts, **QUICK)


def test_a_calibration_study(serial):
    assert len({result["mu"].estimate for result in serial.results.values()}) == 50
    assert serial.coverage(N=3000, mu=1e-5)["mu"] >= 0.84 and serial.coverage(theta=5)["theta"] < 0.5


def test_threads_processes_and_order_change_nothing(parts, serial):
    assert sfabc.estimate_many(parts, threads=3, **QUICK).to_dict() == serial.to_dict()
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        some = sfabc.estimate_many({name: parts[name] for name in ("9", "2")}, executor=pool, **QUICK)
    assert some.to_dict()["groups"] == {name: serial.results[name].to_dict() for name in ("9", "2")}


def die_once(marker, part):
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return part()


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_dask_gives_the_same_numbers_though_a_worker_is_killed(parts, serial, tmp_path):
    distributed = pytest.importorskip("distributed")
    doomed = parts | {"25": functools.partial(die_once, tmp_path / "died", parts["25"])}
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster, distributed.Client(cluster) as client:
        found = sfabc.estimate_many(doomed, executor=client.get_executor(), **QUICK)
    assert (tmp_path / "died").exists() and found.to_dict() == serial.to_dict()


def test_a_failing_group_spares_the_others(parts):
    flat = sfabc.SiteCounts.from_sequences(["ACGT"] * 4, [0, 0, 1, 1])
    found = sfabc.estimate_many({"flat": flat, "broken": lambda: 1 / 0, "1": parts["1"]}, **QUICK)
    assert list(found.results) == ["1"] and "no variation" in found.errors["flat"]
    assert "ZeroDivisionError" in found.errors["broken"] and found.coverage(theta=0.06)["theta"] <= 1 / 3
    table = found.to_pandas()
    assert table["group"].tolist() == ["flat", "broken", "1", "1", "1"] and table["lower"].dtype == float


def test_an_interrupt_stops_the_groups_in_hand():
    started = []

    def interrupt(*_):
        raise KeyboardInterrupt

    parts = {name: lambda part=part: started.append(1) or part() for name, part in sfabc.replicates(30, seed=1).items()}
    with pytest.raises(KeyboardInterrupt):
        sfabc.estimate_many(parts, threads=2, progress=interrupt)
    assert len(started) <= 4


@pytest.mark.parametrize("seed", [[], ["--seed", "1"]])
def test_a_killed_run_continues(tmp_path, capsys, seed):
    (tmp_path / "long.fasta").write_text(sfabc.simulate(genomes=10, sites=6000, seed=1).fasta())
    words = ["estimate", str(tmp_path / "long.fasta"), "--method", "ls", "--windows", "300", "--no-report", *seed]
    out = tmp_path / "out"
    with subprocess.Popen([sys.executable, "-m", "sfabc", *words, "--out", out], cwd=ROOT) as process:
        while len(list(out.glob("*/result.json"))) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    finished = {path: path.stat().st_mtime_ns for path in out.glob("*/result.json")}
    assert 3 <= len(finished) < 20 and not (out / "results.tsv").exists()

    assert main([*words, "--out", str(out)]) == 0
    assert all(path.stat().st_mtime_ns == before for path, before in finished.items())
    table = capsys.readouterr().out
    assert (out / "results.tsv").read_text() == table and table.count("\n") == 61
    assert main(words) == 0 and (capsys.readouterr().out == table) == bool(seed)


def test_another_runs_results_are_neither_used_nor_lost(parts, tmp_path):
    def run(groups, **changes):
        return sfabc.estimate_many(groups, out=tmp_path, reports=False, **QUICK | changes)

    first = run({"a": parts["1"], "A": parts["2"]})
    with pytest.raises(sfabc.InputError, match="other settings"):
        run({"a": parts["1"], "A": parts["2"]}, ploidy=2)
    with pytest.raises(sfabc.InputError, match="another run's"):
        run({"b": parts["1"]})
    assert "other data" in run({"a": parts["3"], "A": parts["2"]}).errors["a"]
    assert run({"a": parts["1"], "A": parts["2"]}).to_dict() == first.to_dict()
    assert run({"a": parts["3"]}, overwrite=True).results["a"]["mu"] != first.results["a"]["mu"]


def test_names_stay_text(parts, tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", "../up", "a\tb\nc"]
    found = sfabc.estimate_many(dict.fromkeys(names, parts["1"]), out=tmp_path / "out", **QUICK)
    rows = [line.split("\t") for line in (tmp_path / "out" / "results.tsv").read_text().splitlines()]
    assert [row[0] for row in rows[1::3]] == ["'=1+1", names[1], "../up", "a b c"] and {len(row) for row in rows} == {8}
    pages = [found._repr_html_(), *(path.read_text() for path in tmp_path.glob("out/*/report.html"))]
    assert len(pages) == 5 and not any("<script" in page for page in pages) and os.listdir(tmp_path) == ["out"]


def test_the_runner_takes_each_group_of_a_sheet(tmp_path, capsys):
    rows = ["file,time,group", "gone.fasta,0,lost"]
    for group in (1, 2):
        sequences = sfabc.simulate(seed=group, **DESIGN).sequences
        for t in range(3):
            (tmp_path / f"{group}{t}.fa").write_text("".join(f">s\n{s}\n" for s in sequences[10 * t : 10 * t + 10]))
            rows.append(f"{group}{t}.fa,{400 * t},patient {group}")
    (sheet := tmp_path / "sheet.csv").write_text("\n".join(rows))
    assert main(["estimate", str(sheet), "--method", "ls", "--json"]) == 1
    out, err = capsys.readouterr()
    alone = sfabc.estimate(sfabc.read(sheet, group="patient 2"), "ls", interval="none")
    assert json.loads(out)["groups"]["patient 2"]["parameters"]["mu"]["estimate"] == alone["mu"].estimate
    assert "lost: error: " in err and "line 2" in err and list(json.loads(out)["errors"]) == ["lost"]


@given(st.sets(st.tuples(st.integers(0, 1), st.integers(1, 60)), min_size=1), st.integers(1, 30), st.integers(1, 30))
def test_windows_hold_their_sites_and_miss_none(sites, size, step):
    contig, positions = np.array(list(sites)).T
    data = sfabc.SiteCounts(np.ones((1, len(sites), 4)), [0], contigs="ab", contig=contig, positions=positions)
    seen = set()
    for name, window in sfabc.windows(data, size, step).items():
        first, last = map(int, name[2:].split("-"))
        held = set(zip(window.contig.tolist(), window.positions.tolist(), strict=True))
        assert held == {(c, at) for c, at in sites if "ab"[c] == name[0] and first <= at <= last}
        assert (first - 1) % step == 0 and last - first < size
        seen |= held
    assert seen == sites or step > size


def test_genes(tmp_path):
    data = sfabc.simulate(seed=1).data
    (bed := tmp_path / "genes.bed").write_text("g\t0\t3\tgag pol\ng\t10\t12\tgag pol\ng\t5\t7\ng\t900\t950\tfar\n")
    parts = sfabc.genes(data, bed)
    assert parts["gag pol"].positions.tolist() == [1, 2, 3, 11, 12] and parts["g:6-7"].positions.tolist() == [6, 7]
    assert "no site" in sfabc.estimate_many({"far": parts["far"]}).errors["far"]
    with pytest.raises(sfabc.InputError, match="the genes are on 'g'"):
        sfabc.genes(data.replace(contigs=["other"]), bed)
