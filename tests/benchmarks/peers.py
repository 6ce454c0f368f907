"""The headline ratios at the paper's design: the simulator beside msprime, and `estimate` beside BEAST."""

import tempfile
from pathlib import Path

import msprime
import numpy as np

import sfabc
from tests import truth
from tests.benchmarks.likelihood import FIRST_BEAST_SEED
from tests.benchmarks.measure import cpu_seconds, runner
from tests.peers import run_peer
from tests.studies.harness import header, row

ROWS, TREES, DATASETS = 100_000, 500, 20
ANCESTRY = {
    "samples": [msprime.SampleSet(40, time=age, ploidy=1) for age in (0, 400, 800)],
    "population_size": 3000,
    "ploidy": 1,
    "sequence_length": 750,
}


def fastest_calls():
    """Replicates without provenance, which is several times as fast as a plain call for each."""
    model, trees = msprime.JC69(), msprime.sim_ancestry(**ANCESTRY, num_replicates=TREES, record_provenance=False)
    for seed, tree in enumerate(trees, 1):
        msprime.sim_mutations(tree, rate=1e-5, model=model, random_seed=seed, record_provenance=False)


def main(options):
    data = sfabc.SiteCounts.from_sequences(*truth.sequences(FIRST_BEAST_SEED, **truth.PAPER))
    peer = min(cpu_seconds(fastest_calls) for _ in range(5)) / TREES
    header("One simulation", "CPU microseconds", "msprime's over this")
    row("msprime, tree and mutations, as replicates without provenance", f"{1e6 * peer:.0f}", "")
    for statistics, substitution in (("published", "JC69"), ("spectrum", "HKY+G")):

        def simulate(statistics=statistics, substitution=substitution):
            sfabc.simulate_statistics(data, np.full(ROWS, 3000), 1e-5, statistics=statistics, substitution=substitution)

        ours = min(cpu_seconds(simulate) for _ in range(5)) / ROWS
        row(
            f"sfabc, with {statistics} statistics, {substitution}",
            f"{1e6 * ours:.2f}",
            f"{peer / ours:.0f}x",
        )

    costs = []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(FIRST_BEAST_SEED, FIRST_BEAST_SEED + DATASETS):
            (path := Path(folder, "data.fasta")).write_text(truth.fasta(seed, **truth.PAPER))
            peer, ours = run_peer("beast", path.read_text(), reuse=options.reuse), runner("estimate", path, "--seed", 1)
            to_200 = peer["cpu_seconds"] * 200 / min(peer[name]["ess"] for name in ("N", "mu"))
            costs.append((to_200, ours.cpu, to_200 / ours.cpu, ours.megabytes))
    header(f"{DATASETS} datasets", "BEAST to ESS 200, CPU s", "`estimate` process, CPU s", "Ratio", "Our peak MB")
    for name, reduce in (("median", np.median), ("least", np.min), ("greatest", np.max)):
        row(name, *(f"{value:.3g}" for value in reduce(costs, axis=0)))
