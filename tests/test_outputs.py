import hashlib
import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

import sfabc
from sfabc.cli import main
from tests.peers import ROOT

STORED = ROOT / "tests" / "stored"


@pytest.fixture(scope="module")
def fasta(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "data.fasta"
    path.write_text(sfabc.simulate(genomes=20, sites=400, seed=1).fasta())
    return path


@pytest.fixture(scope="module")
def result(fasta):
    return sfabc.estimate(sfabc.read(fasta), seed=1)


@pytest.fixture(scope="module")
def out(fasta):
    assert main(["estimate", str(fasta), "--seed", "1", "--out", str(fasta.parent / "out")]) == 0
    return fasta.parent / "out"


def elements(path):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(path.read_text("utf-8"))
    return found


def test_the_folder_holds_the_whole_result(out, fasta, result):
    stored, loaded = json.loads((out / "result.json").read_text()), sfabc.load(out)
    assert stored["inputs"]["files"] == {str(fasta): hashlib.sha256(fasta.read_bytes()).hexdigest()}
    assert (stored["version"], stored["settings"]["seed"]) == (sfabc.__version__, 1)
    assert loaded.to_dict() == result.to_dict() and list(loaded.samples) == list(result.samples)
    assert all(np.array_equal(loaded.samples[name], draws) for name, draws in result.samples.items())


def test_the_report_stands_alone(out, result):
    images = [attributes["src"] for tag, attributes in elements(out / "report.html") if tag == "img"]
    assert len(images) == 7 and all(source.startswith("data:image/png") for source in images)
    page = (out / "report.html").read_text("utf-8")
    assert "http" not in re.sub(r'src="data:[^"]*"', "", page)
    answer = re.search(r"N is about ([\d,]+)", page[: page.index("<img")])[1]
    assert int(answer.replace(",", "")) == pytest.approx(result["N"].estimate, rel=0.005)


@pytest.mark.skipif(not shutil.which("loganalyser"), reason="needs BEAST's loganalyser")
def test_beasts_log_reader_agrees(out, result):
    text = subprocess.check_output(["loganalyser", "-burnin", "0", out / "chain-2.log"], text=True)
    assert float(re.search(r"^N\t(\S+)", text, re.MULTILINE)[1]) == pytest.approx(result.samples["N"][1].mean(), 1e-3)


def test_nothing_is_overwritten_unasked(out, fasta, tmp_path, capsys):
    folder = shutil.copytree(out, tmp_path / "out")
    (folder / "notes.txt").write_text("mine")
    words = ["estimate", str(fasta), "--method", "ls", "--out", str(folder)]
    assert main(words) == 2 and capsys.readouterr().out == ""
    assert (folder / "result.json").read_bytes() == (out / "result.json").read_bytes()
    assert main([*words, "--overwrite"]) == 0
    assert sorted(path.name for path in folder.iterdir()) == ["notes.txt", "report.html", "result.json"]
    assert main([*words[:-1], str(folder / "notes.txt")]) == 2


def test_a_full_disk_leaves_the_old_result(out, result, tmp_path, monkeypatch):
    folder, calls = shutil.copytree(out, tmp_path / "out"), []

    def fail_at_the_third(_):
        calls.append(1)
        if len(calls) == 3:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail_at_the_third)
    with pytest.raises(sfabc.InputError, match="No space left"):
        sfabc.save(result, folder, report=False, overwrite=True)
    assert {p.name: p.read_bytes() for p in folder.iterdir()} == {p.name: p.read_bytes() for p in out.iterdir()}


def test_the_users_words_stay_text(tmp_path):
    words = r"<script>$\frac$=1+1"
    data = sfabc.simulate(depth=300, seed=1).data.replace(time_unit=words, contigs=[words])
    result = sfabc.estimate(data, "ls", seed=1)
    sfabc.save(result, tmp_path, data, title=words)
    tags = [tag for tag, _ in elements(tmp_path / "report.html")]
    assert "script" not in tags and tags.count("img") == 3 and "&lt;script&gt;" in result._repr_html_()


@pytest.mark.parametrize(
    ("times", "analyse", "figures"),
    [
        ((0,), lambda data: sfabc.estimate_theta(data, "watterson"), 1),
        ((0,), lambda data: sfabc.estimate(data, mu=1e-5, substitution="JC69", seed=1), 4),
        ((0, 1e-3), lambda data: sfabc.estimate(data, priors={"N": (100, 1e5)}, substitution="JC69", seed=1), 7),
        ((0, 500), lambda data: sfabc.estimate(data, "likelihood", substitution="JC69", seed=1), 6),
    ],
)
def test_every_kind_of_result_has_a_report(tmp_path, times, analyse, figures):
    data = sfabc.simulate(times=times, genomes=8, sites=300, seed=1).data
    sfabc.save(analyse(data), tmp_path, data)
    assert [tag for tag, _ in elements(tmp_path / "report.html")].count("img") == figures
    sfabc.save(sfabc.load(tmp_path), tmp_path / "again", data)
    assert (tmp_path / "again" / "report.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_pandas_and_arviz(result):
    assert result.to_pandas().loc["mu", "upper"] == result["mu"].upper
    assert np.array_equal(result.to_arviz().posterior["N"], result.samples["N"])


def test_the_optional_packages_are_optional(fasta, tmp_path):
    hide = "import sys; sys.modules.update(dict.fromkeys(['matplotlib', 'pandas', 'arviz', 'dask', 'pysam']))"
    code = f"{hide}; import sfabc.cli; sys.exit(sfabc.cli.main(sys.argv[1:]))"
    words = ["estimate", fasta, "--method", "ls", "--out", tmp_path]
    done = subprocess.run([sys.executable, "-c", code, *words], cwd=ROOT, check=True, capture_output=True, text=True)
    assert "install matplotlib" in done.stderr and "There are no figures" in (tmp_path / "report.html").read_text()


def test_files_of_format_1_still_open():
    """Never remake these files: they stand for what users have stored."""
    result = sfabc.load(STORED / "result-1")
    data = sfabc.read(STORED / "data.fasta")
    again = sfabc.Estimator.load(STORED / "estimator-1.npz").estimate(data)
    assert result.samples["N"].shape == (1, 100) and result["N"].covers(3000)
    for name in ("N", "mu"):
        assert vars(again[name]) == pytest.approx(vars(result[name]), rel=1e-3)
