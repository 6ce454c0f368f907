"""CPU and memory of the readers against pysam and samtools.

Inputs are made once and kept under build/. Each figure is a whole process, start-up included.
"""

import os
import struct
import sys

import numpy as np
import pysam

from tests.benchmarks.measure import measure, runner
from tests.peers import ROOT

FOLDER = ROOT / "build" / "readers"
READ = 150
GENOMES = (1_000_000, 30_000, 10_000)
RECORD = np.dtype(
    [
        ("size", "<i4"),
        ("contig", "<i4"),
        ("start", "<i4"),
        ("name_length", "u1"),
        ("mapq", "u1"),
        ("bin", "<u2"),
        ("operations", "<u2"),
        ("flag", "<u2"),
        ("length", "<i4"),
        ("mate_contig", "<i4"),
        ("mate_start", "<i4"),
        ("insert", "<i4"),
        ("name", "u1", 24),
        ("cigar", "<u4"),
        ("bases", "u1", READ // 2),
        ("qualities", "u1", READ),
    ]
)


def make_bam(reads, sites):
    """Sorted, indexed pairs from fragments of 200 to 400 bases, so that half the mates overlap; 0.3% errors."""
    path = FOLDER / f"{reads}-reads-{sites}-sites.bam"
    if path.with_suffix(".bam.bai").exists():
        return path
    rng = np.random.default_rng(1)
    genome = np.lib.stride_tricks.sliding_window_view((1 << rng.integers(4, size=sites)).astype(np.uint8), READ)
    left = rng.integers(sites - 400, size=reads // 2)
    starts = np.concatenate([left, left + rng.integers(200, 400, reads // 2) - READ])
    qualities = rng.choice(np.uint8([11, 25, 37]), 1 << 22, p=[0.03, 0.07, 0.9])
    qualities = np.lib.stride_tricks.sliding_window_view(qualities, READ)
    text = f"@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:g\tLN:{sites}\n".encode()
    with pysam.BGZFile(str(path), "wb") as bam:
        bam.write(b"BAM\1" + struct.pack("<i", len(text)) + text + struct.pack("<ii2si", 1, 2, b"g", sites))
        for index in np.array_split(np.argsort(starts, kind="stable"), reads // 50_000):
            rows, first = np.zeros(len(index), RECORD), index < reads // 2
            rows["size"], rows["name_length"], rows["mapq"] = RECORD.itemsize - 4, 24, 60
            rows["operations"], rows["length"], rows["cigar"] = 1, READ, READ << 4
            rows["start"], rows["mate_start"] = starts[index], starts[(index + reads // 2) % reads]
            rows["flag"] = np.where(first, 99, 147)
            rows["insert"] = rows["mate_start"] - rows["start"] + np.where(first, READ, -READ)
            rows["name"][:, :15] = list(b"M01:44:FLOW:1:1")
            rows["name"][:, 15:23] = (index % (reads // 2))[:, None] // 10 ** np.arange(8) % 10 + ord("0")
            bases = genome[starts[index]]
            errors = rng.integers(bases.size, size=bases.size // 250)
            bases.flat[errors] = 1 << rng.integers(4, size=len(errors))
            rows["bases"] = bases[:, ::2] << 4 | bases[:, 1::2]
            rows["qualities"] = qualities[rng.integers(len(qualities), size=len(index))]
            bam.write(rows.tobytes())
    pysam.index(str(path))
    return path


def make_table(rows):
    path = FOLDER / f"{rows}-rows.tsv"
    if not path.exists():
        rng, sites = np.random.default_rng(1), rows // 5
        with open(path.with_suffix(".part"), "w") as table:
            table.write("time\tcontig\tpos\tA\tC\tG\tT\tdel\n")
            for day in range(5):
                counts = rng.poisson(0.5, (sites, 5))
                counts[np.arange(sites), np.arange(sites) % 4] += rng.poisson(1000, sites)
                numbers = np.column_stack([np.arange(1, sites + 1), counts]).ravel().tolist()
                table.write((f"{day}\tgenome" + "\t%d" * 6 + "\n") * sites % tuple(numbers))
        path.with_suffix(".part").rename(path)
    return path


def api(path, threads=1):
    return measure(sys.executable, "-c", f"import sfabc; sfabc.read({str(path)!r}, threads={threads})")


def make_inputs():
    FOLDER.mkdir(parents=True, exist_ok=True)
    return [make_bam(10**6, n) for n in GENOMES], make_bam(10**7, GENOMES[1]), make_table(5 * 10**6)


def main(_):
    bams, large, table = make_inputs()
    print("| A million paired reads | `read` | `count` | pysam `count_coverage` | `samtools mpileup -B -d 0` |")
    print("|---|---|---|---|---|")
    for sites, path in zip(GENOMES, bams, strict=True):
        ours = api(path)[0], runner("count", path)[0]
        coverage = f"import pysam; pysam.AlignmentFile({str(path)!r}).count_coverage('g', quality_threshold=20)"
        peers = measure(sys.executable, "-c", coverage)[0], measure("samtools", "mpileup", "-B", "-d", "0", path)[0]
        cells = [f"{s:.2f} s" for s in ours] + [f"{s:.1f} s ({s / ours[0]:.1f}x, {s / ours[1]:.1f}x)" for s in peers]
        print(f"| depth {10**6 * READ // sites:,} | {' | '.join(cells)} |", flush=True)
    print("\nCPU time; in brackets, over that of `read` and of `count`.\n")

    print("| Input | `read` | `count` |\n|---|---|---|")
    for name, path in [
        ("1 million reads, 30 kb", bams[1]),
        ("10 million reads, 30 kb", large),
        ("5 million rows", table),
    ]:
        cells = [f"{cpu:.1f} s, {memory:.0f} MB" for cpu, memory, _ in (api(path), runner("count", path))]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    sheet, twin = FOLDER / "two.tsv", FOLDER / "twin.bam"
    if not twin.exists():
        os.link(bams[1], twin)
    sheet.write_text(f"file\ttime\n{bams[1].name}\t0\n{twin.name}\t1\n")
    one, two = (api(sheet, threads)[2] for threads in (1, 2))
    print(f"\nTwo files of a million reads take {one:.1f} s of wall time on one thread and {two:.1f} s on two.")
