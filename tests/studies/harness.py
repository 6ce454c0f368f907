"""What the long studies share: options, running cases in processes, and Markdown tables."""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

FRESH = 100_000  # nothing was tuned on seeds from here up


def parser(description, datasets):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--datasets", type=int, default=datasets)
    options.add_argument("--first-seed", type=int, default=FRESH)
    options.add_argument("--jobs", type=int, default=os.cpu_count())
    return options


def run_cases(function, seeds, label):
    """`function(seed)` for each seed, in the processes that --jobs asks for."""
    jobs = parser("", 0)
    jobs = jobs.parse_known_args([word for word in sys.argv[1:] if word not in ("-h", "--help")])[0].jobs
    print(f"{label}: {len(seeds)} datasets", file=sys.stderr, flush=True)
    if jobs == 1:
        return list(map(function, seeds))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(jobs, mp_context=get_context("spawn")) as pool:
        return list(pool.map(function, seeds))


def covers(estimate, truth):
    """An end without a value is open."""
    return (estimate.lower is None or estimate.lower <= truth) and (estimate.upper is None or truth <= estimate.upper)


def fold(estimate):
    return estimate.upper / estimate.lower if estimate.upper and estimate.lower and estimate.lower > 0 else np.inf


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
