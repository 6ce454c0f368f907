"""The genealogy sampler beside LAMARC and BEAST: agreement, and CPU time through the API and the runner.

python -m tests.benchmarks.likelihood [--lamarc 13] [--beast 3] [--reuse]
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sfabc
from tests import kuhner_truth, truth
from tests.peers import ROOT, run_peer
from tests.studies.harness import header, row

FIRST_BEAST_SEED = 5001


def timed(function, command, fasta, **options):
    """The API's result, and the CPU seconds of the API and of the runner, both from the file."""
    options |= {"method": "likelihood", "seed": 1, "threads": 1}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.fasta")
        path.write_text(fasta)
        start = time.process_time()
        result = function(sfabc.read(path), **options)
        api = time.process_time() - start
        words = [sys.executable, "-m", "sfabc", command, path, "--json"]
        words += [f"--{name}={value}" for name, value in options.items()]
        start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output = subprocess.run(words, check=True, capture_output=True, text=True, cwd=ROOT).stdout
        runner = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start
    assert json.loads(output)["parameters"] == result.to_dict()["parameters"]
    return result, api, runner


def beside_lamarc(fasta, peer):
    """Our estimate and interval ends over LAMARC's, and its CPU time over ours. `peer` is LAMARC's JSON."""
    result, api, runner = timed(sfabc.estimate_theta, "theta", fasta, clock="strict")
    found, (lower, upper) = result["theta"], peer["ci95"]
    return {
        "estimate": found.estimate / peer["theta_mle"],
        "lower": found.lower / lower,
        "upper": found.upper / upper,
        "LAMARC, CPU s": peer["cpu_seconds"],
        "API, CPU s": api,
        "runner, CPU s": runner,
        "times less CPU, API": peer["cpu_seconds"] / api,
        "times less CPU, runner": peer["cpu_seconds"] / runner,
    }


def agreement(result, peer):
    """Our posterior over BEAST's, and the difference of the means in Monte Carlo standard errors."""
    cells = {}
    for name in ("N", "mu"):
        draws, theirs = result.samples[name], peer[name]
        error = draws.std() * np.sqrt(1 / result.diagnostics["ess"][name] + 1 / theirs["ess"])
        cells[f"{name} median"] = result[name].estimate / theirs["median"]
        cells[f"{name} lower"] = result[name].lower / theirs["hpd95"][0]
        cells[f"{name} upper"] = result[name].upper / theirs["hpd95"][1]
        cells[f"{name} z"] = (draws.mean() - theirs["mean"]) / error
    return cells


def beside_beast(fasta, peer):
    """Agreement, and our effective samples per CPU second over BEAST's. `peer` is BEAST's JSON, under JC69."""
    result, api, runner = timed(sfabc.estimate, "estimate", fasta, substitution="JC69")
    ours = min(result.diagnostics["ess"][name] for name in ("N", "mu"))
    theirs = min(peer[name]["ess"] for name in ("N", "mu")) / peer["cpu_seconds"]
    return agreement(result, peer) | {
        "BEAST, ESS/s": theirs,
        "API, ESS/s": ours / api,
        "times BEAST's, API": ours / api / theirs,
        "times BEAST's, runner": ours / runner / theirs,
    }


def table(title, rows):
    if rows:
        header(title, *rows[0])
        for number, cells in enumerate(rows, 1):
            row(number, *(f"{value:.3g}" for value in cells.values()))
        row("median", *(f"{np.median([cells[name] for cells in rows]):.3g}" for name in rows[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lamarc", type=int, default=13, help="datasets at Kuhner's design")
    parser.add_argument("--beast", type=int, default=3, help="datasets at Wu & Rodrigo's design")
    parser.add_argument("--reuse", action="store_true", help="take the peers' stored results, and their old timings")
    options = parser.parse_args()
    texts = [dataset.fasta() for dataset in kuhner_truth.peer_datasets(options.lamarc)]
    table("over LAMARC's", [beside_lamarc(text, run_peer("lamarc", text, reuse=options.reuse)) for text in texts])
    texts = [truth.fasta(FIRST_BEAST_SEED + i, **truth.PAPER) for i in range(options.beast)]
    table("over BEAST's", [beside_beast(text, run_peer("beast", text, reuse=options.reuse)) for text in texts])


if __name__ == "__main__":
    main()
