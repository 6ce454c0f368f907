"""What a second thread gains."""

import time

import sfabc
from tests import truth
from tests.benchmarks.features import LARGE, SEED
from tests.studies.harness import header, row


def wall(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main(_):
    data = sfabc.SiteCounts(truth.reads(SEED, **LARGE | {"genomes": 500, "depth": 1500}), LARGE["times"])
    groups = sfabc.replicates(50, seed=SEED)
    header("Wall time", "One thread, s", "Two threads, s", "Speed-up")
    for name, call in {
        "50 groups": lambda k: sfabc.estimate_many(groups, seed=1, threads=k),
        "one `estimate` from reads, large": lambda k: sfabc.estimate(data, seed=1, threads=k),
        "`simulate_statistics`, large": lambda k: sfabc.simulate_statistics(data, [2000] * 20_000, 4e-6, threads=k),
    }.items():
        one, two = (wall(lambda k=k, call=call: call(k)) for k in (1, 2))
        row(name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}")
