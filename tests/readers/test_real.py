"""Against real tools and real data, where they are at hand."""

import shutil
import subprocess

import numpy as np
import pytest

import sfabc
from tests.peers import SHARED
from tests.readers.helpers import rows, write

needs_data = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
TOOLS = ("art_illumina", "bwa", "samtools", "bcftools", "ivar")
needs_tools = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}")


def shell(folder, command):
    subprocess.run(["bash", "-eo", "pipefail", "-c", command], cwd=folder, check=True, capture_output=True)


def sequence_pool(folder, *, sites, depth, layout, seed=1, genomes=40, spacing=12):
    """Maps simulated reads of a pool with true variants to reads.bam, and returns the variants' positions."""
    rng = np.random.default_rng(seed)
    reference = rng.integers(4, size=sites)
    pool = np.tile(reference, (genomes, 1))
    variable = np.sort(rng.choice(sites, sites // spacing, replace=False))
    weights = 1 / np.arange(1, genomes)
    for site in variable:
        carriers = rng.choice(genomes, rng.choice(np.arange(1, genomes), p=weights / weights.sum()), replace=False)
        pool[carriers, site] ^= rng.integers(1, 4)
    texts = ["".join("ACGT"[base] for base in row) for row in (reference, *pool)]
    molecules = texts[1:]
    if layout == "amplicon":
        molecules = [text[start : start + 260] for text in molecules for start in range(0, sites - 259, 200)]
    write(folder, "ref.fa", f">g\n{texts[0]}\n")
    write(folder, "pool.fa", "".join(f">m{i}\n{text}\n" for i, text in enumerate(molecules)))
    flags = {"single": "", "paired": "-p -m 260 -s 40", "amplicon": "-p -amp"}[layout]
    shell(
        folder,
        f"art_illumina -q -na -ss HS25 -l 150 {flags} -f {depth // genomes} -rs {seed} -i pool.fa -o r; "
        "bwa index ref.fa; bwa mem ref.fa r*.fq | samtools sort -o reads.bam",
    )
    return variable + 1


@needs_tools
def test_bam_bcftools_and_ivar_agree(tmp_path):
    # Single reads, as each tool treats overlapping mates in its own way.
    sequence_pool(tmp_path, sites=1500, depth=400, layout="single")
    shell(
        tmp_path,
        "bcftools mpileup -B -I -d 1000000 -q 20 -Q 20 -a AD,ADR -f ref.fa reads.bam | gzip > piled.vcf.gz; "
        "samtools mpileup -aa -A -B -d 0 -q 20 -Q 0 -f ref.fa reads.bam | ivar variants -p ivar -q 20 -r ref.fa; "
        "samtools depth -aa -q 20 -Q 20 reads.bam > depth.tsv",
    )
    direct = sfabc.read(tmp_path / "reads.bam")
    piled = sfabc.read(tmp_path / "piled.vcf.gz")
    assert piled.positions.tolist() == direct.positions.tolist()
    assert piled.counts.tolist() == direct.counts.tolist()

    called = sfabc.read(tmp_path / "ivar.tsv", coverage=tmp_path / "depth.tsv", reference=tmp_path / "ref.fa")
    assert rows(called).keys() == rows(direct).keys()
    frequency = direct.counts / direct.depth[..., None]
    kept = (frequency >= 0.03) & (np.count_nonzero(called.counts, axis=2) > 1)[..., None]
    assert kept.sum() > 100 and np.array_equal(called.counts[kept], direct.counts[kept])
    assert np.abs(called.counts / called.depth[..., None] - frequency).max() < 0.06
    assert 0.029 < called.min_frequency.item() <= 0.03


@needs_tools
@pytest.mark.parametrize("layout", ["paired", "amplicon"])
def test_true_variants_are_not_marked(tmp_path, layout):
    variable = sequence_pool(tmp_path, sites=4060, depth=400, layout=layout)
    data = sfabc.read(tmp_path / "reads.bam")
    assert data.suspect[np.isin(data.positions, variable)].mean() <= 0.01


def diversity(data):
    """In alleles of at least 2% and 5 reads, at the sites that are not suspect."""
    counts = data.counts[0, ~data.suspect & (data.depth[0] > 0)]
    counts = counts * (
        ((counts >= 5) & (counts >= 0.02 * counts.sum(1, keepdims=True))) | (counts.max(1) == counts.T).T
    )
    return np.mean(1 - np.sum((counts / counts.sum(axis=1, keepdims=True)) ** 2, axis=1))


@needs_data
def test_the_synthetic_control():
    path = SHARED / "data" / "sars2-control" / "control.bam"
    assert diversity(sfabc.read(path)) < 1.6e-4 < diversity(sfabc.read(path, screen=False))


@needs_data
@pytest.mark.parametrize(
    ("name", "pattern", "timepoints"),
    [
        ("rsv2/RSV2.nex", r"s(\d+)$", 25),
        ("flu/Flu.nex", None, 5),
        ("hiv-env-p7/p7.fasta", r"p7[cp](\d+)", 13),
        ("hivevo-p2/samples.tsv", None, 6),
        ("cap188/samples.tsv", None, 2),
    ],
)
def test_shared_data(name, pattern, timepoints):
    data = sfabc.read(SHARED / "data" / name, time_pattern=pattern)
    assert len(data.times) == timepoints and data.depth.any(axis=1).all()
