"""The genealogy sampler beside LAMARC and BEAST: agreement, and CPU time through the API and the runner."""

import tempfile
import time
from pathlib import Path

import numpy as np

import sfabc
from tests import kuhner_truth, truth
from tests.benchmarks.measure import runner
from tests.peers import run_peer
from tests.studies.harness import header, row

FIRST_BEAST_SEED = 5001
LAMARC_DATASETS, BEAST_DATASETS = 10, 20


def timed(function, command, fasta, **options):
    """The API's result, and the CPU seconds of the API and of the runner, both from the file."""
    options |= {"method": "likelihood", "seed": 1, "threads": 1}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.fasta")
        path.write_text(fasta)
        start = time.process_time()
        result = function(sfabc.read(path), **options)
        api = time.process_time() - start
        process = runner(command, path, *(f"--{name}={value}" for name, value in options.items()))
    return result, api, process.cpu


def beside_lamarc(fasta, peer):
    """Our estimate and interval ends over LAMARC's, and its CPU time over ours. `peer` is LAMARC's JSON."""
    result, api, process = timed(sfabc.estimate_theta, "theta", fasta, clock="strict")
    found, (lower, upper) = result["theta"], peer["ci95"]
    return {
        "estimate": found.estimate / peer["theta_mle"],
        "lower": found.lower / lower,
        "upper": found.upper / upper,
        "LAMARC, CPU s": peer["cpu_seconds"],
        "API, CPU s": api,
        "runner, CPU s": process,
        "times less CPU, API": peer["cpu_seconds"] / api,
        "times less CPU, runner": peer["cpu_seconds"] / process,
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
    result, api, process = timed(sfabc.estimate, "estimate", fasta, substitution="JC69")
    ours = min(result.diagnostics["ess"][name] for name in ("N", "mu"))
    theirs = min(peer[name]["ess"] for name in ("N", "mu")) / peer["cpu_seconds"]
    return agreement(result, peer) | {
        "BEAST, ESS/s": theirs,
        "API, ESS/s": ours / api,
        "times BEAST's, API": ours / api / theirs,
        "times BEAST's, runner": ours / process / theirs,
    }


def table(title, rows):
    header(title, "Median", "Least", "Greatest")
    for name in rows[0]:
        row(name, *(f"{reduce([cells[name] for cells in rows]):.3g}" for reduce in (np.median, np.min, np.max)))


def main(options):
    texts = [dataset.fasta() for dataset in kuhner_truth.peer_datasets(LAMARC_DATASETS)]
    table(
        f"Over LAMARC's, {len(texts)} datasets",
        [beside_lamarc(text, run_peer("lamarc", text, reuse=options.reuse)) for text in texts],
    )
    texts = [truth.fasta(FIRST_BEAST_SEED + i, **truth.PAPER) for i in range(BEAST_DATASETS)]
    table(
        f"Over BEAST's, {len(texts)} datasets",
        [beside_beast(text, run_peer("beast", text, reuse=options.reuse)) for text in texts],
    )
