"""Sample sheets, groups and the `count` command."""

import json
import pickle
import shlex

import pytest

import sfabc
from sfabc.cli import main
from sfabc.readers import read_groups
from tests.readers.helpers import assert_same, refusal, write

SHEET = "file,date,genomes\na.tsv,2024-02-03,1500\nb.tsv,2024-03-14,\nc.tsv,2024-03-14,\n"


@pytest.fixture
def folder(tmp_path):
    for count, name in enumerate("abc", 1):
        write(tmp_path, f"{name}.tsv", f"pos,A,C,G,T\n1,{count},0,0,0\n")
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [
        SHEET,
        "\ufeffsep=;\r\n" + SHEET.replace(",", ";").replace("\n", "\r\n;;\r\n"),
        "Study 1\n\n" + SHEET.replace(",", " \t").replace("file", "File Name").replace("1500", "1,500"),
        'notes,Time,FILE,genomes\n"a\nb",14/3/2024,c.tsv,NA\n,3/2/2024,a.tsv,1500.0\n5" tube,14/3/2024,.\\b.tsv\n',
        (SHEET.replace("genomes", "genomes,who").replace("1500", "1500,M\xfcller")).encode("cp1252"),
    ],
)
def test_spellings(folder, content):
    data = sfabc.read(write(folder, "sheet", content))
    assert (data.times.tolist(), data.depth.tolist(), data.genomes) == ([0, 40], [[1], [5]], (1500, None))
    assert len(json.loads(json.dumps(data.provenance))["files"]) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SHEET + "d.tsv,2024-04-01\n", "sheet, line 5: .*d.tsv: cannot read the file"),
        (SHEET + "a.tsv,2024-04-01\n", "line 5: the row is repeated"),
        ("file,date\na.tsv,1/2/2024\nb.tsv,1/3/2024\n", "line 2: the date '1/2/2024' is ambiguous"),
        ("file,time\na.tsv,1\nb.tsv,\n", "line 3: the time must be"),
        ("file,time,genomes\na.tsv,1,5\nb.tsv,1,6\n", "line 3: genomes is 6 here"),
        ("file,time,genomes\na.tsv,1,-5\n", "line 2: genomes must be"),
        ("file,time,min_frequency\na.tsv,1,3\n", "line 2: min_frequency"),
        ("file,time\nsheet,1\n", "another sheet"),
        ("file,genomes\na.tsv,1\n", "time or date"),
    ],
)
def test_refusals(folder, content, cause):
    with pytest.raises(sfabc.InputError, match=cause):
        sfabc.read(write(folder, "sheet", content))


def test_groups(folder):
    lines = "file,date,group\na.tsv,1/2/2024,z\nlost.tsv,20/2/2024,y\nb.tsv,1/3/2024,z\n"
    path = write(folder, "sheet", lines)
    assert "--group" in refusal(path)
    loaders = pickle.loads(pickle.dumps(read_groups(path)))
    assert list(loaders) == ["z", "y"]
    assert loaders["z"]().times.tolist() == sfabc.read(path, group="z").times.tolist() == [0, 29]
    with pytest.raises(sfabc.InputError, match="line 3"):
        loaders["y"]()
    assert list(read_groups(folder / "a.tsv")) == ["all"]


def test_one_alignment_per_time(tmp_path):
    write(tmp_path, "a.fa", ">x\nAC\n>y\nAT\n")
    write(tmp_path, "b.fa", ">x\nGC\n")
    data = sfabc.read(write(tmp_path, "sheet", "file,time (weeks)\na.fa,2\nb.fa,7\n"))
    assert_same(data, sfabc.SiteCounts.from_sequences(["AC", "AT", "GC"], [2, 2, 7]))
    assert data.exact and data.time_unit == "weeks"


@pytest.mark.parametrize(
    "options", [{"treads": 2}, {"genomes": 0}, {"time_pattern": "("}, {"mask": 3}, {"exact": "no"}]
)
def test_bad_options(folder, options):
    assert next(iter(options)) in refusal(folder / "a.tsv", **options)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (">a_2024-01-01\nAC-T\n>b_2024-01-01\nATGT\n>c_2024-02-01\nNCGT\n", []),
        ('time,contig,pos,A,C,G,T\n.1,=1+1,1,5,1,0,0\n2,"5%""x",7,0,0,0,1\n', ["--genomes", "9,unknown"]),
        ("pos,A,C,G,T\n10,5,5,0,0\n900,0,5,5,0\n", ["--all-sites", "--min-frequency", "3%"]),
    ],
)
def test_count_reads_back_with_the_options_it_names(tmp_path, capsys, content, options):
    assert main(["count", str(write(tmp_path, "data", content)), *options]) == 0
    first = capsys.readouterr()
    assert first.out.startswith("time\tcontig\tpos\tA\tC\tG\tT\tdel\n") and "\t=" not in first.out
    advice = first.err.splitlines()[-1]
    assert main(["count", str(write(tmp_path, "table", first.out)), *shlex.split(advice.split("give: ")[1])]) == 0
    second = capsys.readouterr()
    assert (second.out, second.err.splitlines()[-1]) == (first.out, advice)


def test_count_without_times(tmp_path, capsys):
    assert main(["count", str(write(tmp_path, "data", ">a\nA\n>b\nT\n"))]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["0\t1\t1\t1\t0\t0\t1\t0"]
    assert main(["count", str(tmp_path / "lost")]) == 2
    assert "lost: cannot read" in capsys.readouterr().err
