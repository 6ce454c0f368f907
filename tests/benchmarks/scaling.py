"""How the cost of the whole `estimate` process grows with sites, timepoints and genomes."""

import sfabc
from tests import truth
from tests.benchmarks.features import FOLDER, SEED, write_table
from tests.benchmarks.measure import runner
from tests.studies.harness import header, row

THIRTY = {"times": tuple(range(0, 3000, 100))}
READS = truth.PAPER | {"genomes": 400, "depth": 2000}
ALIGNMENTS = {
    "the paper's design": {},
    "10 x the sites": {"sites": 7500},
    "10 x the timepoints": THIRTY,
    "10 x the genomes": {"genomes": 400},
    "100 x the genomes": {"genomes": 4000},
}
POOLS = {
    "the paper's design": {"genomes": 40},
    "10 x the sites": {"sites": 7500, "genomes": 40},
    "10 x the timepoints": THIRTY | {"genomes": 40},
    "10 x the genomes": {},
    "100 x the genomes": {"genomes": 4000},
    "30 kb x 20 timepoints": {"sites": 30_000, "mu": 1e-6, "times": tuple(range(0, 4000, 200))},
    "5 Mb x 6 timepoints": {
        "sites": 5_000_000,
        "mu": 1.5e-8,
        "times": tuple(range(0, 2400, 400)),
        "genomes": 60,
        "depth": 200,
    },
}


def main(_):
    FOLDER.mkdir(parents=True, exist_ok=True)
    header("Input", "Variable sites", "CPU time, peak memory")
    for kind, designs in (("alignment", ALIGNMENTS), ("reads", POOLS)):
        for name, changes in designs.items():
            path, part = FOLDER / f"{kind} {name}", FOLDER / "part"
            if not path.exists():
                if kind == "reads":
                    write_table(part, truth.reads(SEED, **READS | changes), (READS | changes)["times"])
                else:
                    part.write_text(truth.fasta(SEED, **truth.PAPER | changes))
                part.rename(path)
            variable = sfabc.estimate(sfabc.read(path), "ls", interval="none").diagnostics["data"]["variable_sites"]
            row(f"{kind}: {name}", f"{variable:,}", runner("estimate", path, "--seed", 1))
