import json
import subprocess
import sys

import pytest

import sfabc
from sfabc.cli import main
from tests.peers import ROOT


@pytest.fixture
def run(capsys):
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())


@pytest.fixture
def fasta(run, tmp_path):
    path = tmp_path / "data.fasta"
    path.write_text(run("simulate", "--genomes", 10, "--sites", 300, "--seed", 1)[1])
    return path


def test_the_process_gives_the_librarys_numbers(fasta):
    command = [sys.executable, "-m", "sfabc", "estimate", fasta, "--seed", "3", "--json", "--priors", "N=uniform:0,1e5"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    expected = sfabc.estimate(sfabc.read(fasta), seed=3, priors={"N": sfabc.Prior.uniform(0, 1e5)}).to_dict()
    assert json.loads(done.stdout)["parameters"] == expected["parameters"] and not done.stderr


def test_the_table_names_the_unit(run, fasta):
    status, out, _ = run("estimate", fasta, "--method", "ls", "--time-unit", "days", "--seed", 1)
    assert status == 0 and [line.split()[0] for line in out.splitlines()] == ["parameter", "N", "mu", "theta"]
    assert "per site per day" in out


def test_a_terminal_gets_a_progress_bar(run, fasta, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "[###" in run("estimate", fasta, "--method", "ls")[2]


def test_simulated_counts_read_back(run, tmp_path):
    path = tmp_path / "counts.tsv"
    path.write_text(run("simulate", "--depth", 200, "--error-rate", 0.01, "--seed", 2)[1])
    assert (sfabc.read(path).counts == sfabc.simulate(depth=200, error_rate=0.01, seed=2).data.counts).all()
    assert run("simulate", "--output", "tree", "--genomes", "1,2,3")[1].count(",") == 5


def test_theta_and_the_clock_test_need_no_dates(run, tmp_path):
    path = tmp_path / "one.fasta"
    rows = sfabc.simulate(times=[0], genomes=6, seed=1).sequences
    path.write_text("".join(f">sample_{i}\n{row}\n" for i, row in enumerate(rows)))
    assert json.loads(run("theta", path, "--method", "watterson", "--json")[1])["parameters"]["theta"]["lower"] > 0
    assert 0 < json.loads(run("clock-test", path, "--seed", 1, "--json")[1])["p_value"] <= 1


def test_times_in_names_are_not_ignored_unasked(run, fasta):
    status, _, err = run("theta", fasta, "--method", "watterson")
    assert status == 2 and "there are 3" in err and run("theta", fasta, "--method", "watterson", "--undated")[0] == 0
    expected = sfabc.clock_test(sfabc.read(fasta), seed=1, replicates=39).statistic
    assert json.loads(run("clock-test", fasta, "--seed", 1, "--replicates", 39, "--json")[1])["statistic"] == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (">a_1\nACGT\n>b_2\nACGT\n", "no variation"),
        (">a_1\nACGT\n>b_1\nACGA\n", "only one timepoint"),
        (">a\nACGT\n>b\nACGA\n", "time"),
        (">a_1\nACGT\n>b_2\nACG\n", "differ in length"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(run, tmp_path, text, cause):
    (path := tmp_path / "bad.fasta").write_text(text)
    status, out, err = run("estimate", path)
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err and "bad.fasta" in err


def test_importing_loads_nothing_heavy():
    code = "import sfabc, sys; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
