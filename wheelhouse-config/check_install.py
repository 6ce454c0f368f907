"""Runs the main job, and each extension module, from an installed sfabc in a folder outside the checkout."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import sfabc

package = Path(sfabc.__file__).parent
assert package.parent != Path(__file__).resolve().parents[1], "this is the checkout, not an installed package"
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

with tempfile.TemporaryDirectory() as folder:

    def run(*words):
        return subprocess.check_output([sys.executable, "-m", "sfabc", *words], cwd=folder, text=True)

    Path(folder, "data.fasta").write_text(run("simulate", "--seed", "1"))
    Path(folder, "reads.tsv").write_text(run("simulate", "--seed", "1", "--depth", "2000"))
    for words in (["data.fasta", "--out", "out"], ["data.fasta", "--method", "likelihood"], ["reads.tsv"]):
        found = json.loads(run("estimate", *words, "--seed", "1", "--json"))["parameters"]
        assert 1500 < found["N"]["estimate"] < 6000 and 5e-6 < found["mu"]["estimate"] < 2e-5, found
    assert sfabc.load(Path(folder, "out"))["N"].upper > 3000

    # Two reads of a BAM file, which needs no pysam.
    bam = Path(__file__).resolve().parents[1] / "tests" / "stored" / "two-reads.bam"
    assert sfabc.read(bam).counts.sum() == 8
print("sfabc", sfabc.__version__, "works on Python", sys.version.split()[0])
