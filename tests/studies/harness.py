"""What the long studies share: options, running cases in processes, and Markdown tables."""

import argparse
import dataclasses
import os
import pickle
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from tests.peers import ROOT

FRESH = 100_000  # nothing was tuned on seeds from here up
STORE = ROOT / "build" / "studies"
FIGURES = ROOT / "docs" / "figures"


def parser(description, datasets):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--datasets", type=int, default=datasets)
    options.add_argument("--first-seed", type=int, default=FRESH)
    options.add_argument("--jobs", type=int, default=os.cpu_count())
    options.add_argument("--resume", action="store_true", help="keep the cases that an earlier run finished")
    return options


@dataclasses.dataclass(frozen=True)
class Study:
    options: argparse.Namespace

    def seeds(self, row=0, count=None):
        """Each row has its own seeds, so that one unlucky set of genealogies does not run through a table."""
        first = self.options.first_seed + 1_000_000 * row
        return range(first, first + (count or self.options.datasets))

    def run(self, function, seeds, label):
        """`function(seed)` for each seed. Each result is stored under `label` as it comes."""
        folder = STORE / re.sub(r"[^\w.]+", "-", label)
        folder.mkdir(parents=True, exist_ok=True)
        todo = [seed for seed in seeds if not (self.options.resume and (folder / str(seed)).exists())]
        print(f"{label}: {len(todo)} datasets", file=sys.stderr, flush=True)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        with ProcessPoolExecutor(self.options.jobs, mp_context=get_context("spawn")) as pool:
            for seed, result in zip(todo, pool.map(function, todo), strict=True):
                (folder / str(seed)).write_bytes(pickle.dumps(result))
        return [pickle.loads((folder / str(seed)).read_bytes()) for seed in seeds]


def fold(estimate):
    return estimate.upper / estimate.lower if estimate.upper and estimate.lower and estimate.lower > 0 else np.inf


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def save_intervals(name, panels, columns):
    """A figure with a panel for each title in `panels`, which maps it to the truth and a list of Estimates."""
    from matplotlib.figure import Figure

    figure = Figure((2.9 * columns, 2.4 * len(panels) / columns), layout="constrained")
    grid = figure.subplots(len(panels) // columns, columns, sharey="row", squeeze=False)
    for axes, (title, (truth, estimates)) in zip(grid.flat, panels.items(), strict=True):
        ordered = sorted(estimates, key=lambda found: found.estimate or np.inf)
        low, high = truth / 30, truth * 30
        ends = np.clip([(found.lower or low, found.upper or high) for found in ordered], low, high)
        colours = ["#8da7c0" if found.covers(truth) else "#c4401f" for found in ordered]
        axes.vlines(range(len(ends)), *ends.T, colours, linewidth=1.2)
        axes.axhline(truth, color="black", linewidth=0.8)
        axes.set(yscale="log", ylim=(low, high), xticks=[])
        axes.set_title(title, fontsize=10)
    FIGURES.mkdir(parents=True, exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=80, metadata={"Software": None})
