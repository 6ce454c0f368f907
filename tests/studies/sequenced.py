"""From msprime genomes through art_illumina, bwa mem and a sheet: python -m tests.studies.sequenced"""

import functools
import tempfile
import time
from pathlib import Path

import sfabc
from tests import truth
from tests.readers.test_real import shell
from tests.studies import coverage, harness

DESIGN = truth.PAPER | {"genomes": 400, "sites": 1500}


def analyse(reference, seed):
    sequences, times = truth.sequences(seed, **DESIGN)
    consensus = "".join(max("ACGT", key=column.count) for column in zip(*sequences, strict=True))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "ref.fa").write_text(f">g\n{consensus if reference == 'the consensus' else sequences[0]}\n")
        shell(folder, "bwa index ref.fa")
        for day in DESIGN["times"]:
            pool = (f">m{i}\n{row}\n" for i, row in enumerate(sequences) if times[i] == day)
            (folder / "pool.fa").write_text("".join(pool))
            shell(
                folder,
                f"art_illumina -q -na -ss HS25 -l 150 -p -m 300 -s 40 -f 5 -rs {seed + day} -i pool.fa -o r; "
                f"bwa mem ref.fa r1.fq r2.fq | samtools sort -o {day}.bam",
            )
        (folder / "samples.tsv").write_text("file\ttime\n" + "".join(f"{day}.bam\t{day}\n" for day in DESIGN["times"]))
        start = time.process_time()
        result = sfabc.estimate(sfabc.read(folder / "samples.tsv"), seed=seed)
    return coverage.summary(result, {"N": 3000, "mu": 1e-5, "theta": 0.06}) | {"seconds": time.process_time() - start}


def main():
    study = harness.Study(harness.parser(__doc__, 20).parse_args())
    coverage.header()
    for reference in ("one early genome", "the consensus"):
        cases = study.run(functools.partial(analyse, reference), study.seeds(), f"sequenced {reference}")
        coverage.report(f"real tools, mapped to {reference}", cases)


if __name__ == "__main__":
    main()
