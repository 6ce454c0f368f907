"""Every public feature through the Python API and the runner, on a small and a large input."""

import contextlib
import os
import shutil
import sys

import numpy as np

import sfabc
from sfabc.cli import main as run
from tests import truth
from tests.benchmarks.measure import cpu_seconds, measure, runner
from tests.peers import ROOT
from tests.studies.harness import header, row

FOLDER = ROOT / "build" / "features"
SEED = 777_000
SMALL = {"N": 2000, "mu": 2e-5, "times": (0, 300, 700), "genomes": 25, "sites": 600, "kappa": 4}
LARGE = SMALL | {"mu": 4e-6, "times": tuple(range(0, 1200, 200)), "genomes": 30, "sites": 10_000}
ONE_TIME = ({"times": (0,), "genomes": 12}, {"times": (0,), "genomes": 60})

# The command, the kind of input, and the options of each feature.
FEATURES = {
    "`estimate`, alignment": ("estimate", "dated", {}),
    "`estimate`, reads": ("estimate", "reads", {}),
    "`estimate`, exponential": ("estimate", "dated", {"population": "exponential"}),
    "`estimate`, N per timepoint": ("estimate", "dated", {"population": "per-timepoint"}),
    "`estimate`, mu per interval": ("estimate", "dated", {"clock": "per-interval"}),
    "`estimate`, relaxed clock": ("estimate", "dated", {"clock": "relaxed"}),
    "`ls`, no intervals": ("estimate", "dated", {"method": "ls", "interval": "none"}),
    "`ls`": ("estimate", "dated", {"method": "ls"}),
    "`ls`, reads": ("estimate", "reads", {"method": "ls"}),
    "`ls`, site bootstrap": ("estimate", "dated", {"method": "ls", "interval": "bootstrap"}),
    "`published`": ("estimate", "dated", {"method": "published"}),
    "`likelihood`": ("estimate", "dated", {"method": "likelihood"}),
    "`theta`, sequences": ("theta", "undated", {}),
    "`theta`, reads": ("theta", "pool", {}),
    "`theta`, Watterson": ("theta", "pool", {"method": "watterson"}),
    "`clock-test`, sequences": ("clock-test", "undated", {}),
    "`clock-test`, reads": ("clock-test", "pool", {}),
}
FUNCTIONS = {"estimate": sfabc.estimate, "theta": sfabc.estimate_theta, "clock-test": sfabc.clock_test}


def write_table(path, counts, times):
    """Read counts as a site table."""
    with open(path, "w") as table:
        table.write("time\tpos\tA\tC\tG\tT\n")
        for when, pool in zip(times, counts, strict=True):
            for start in range(0, len(pool), 100_000):
                part = pool[start : start + 100_000]
                numbers = np.column_stack([start + 1 + np.arange(len(part)), part]).ravel().tolist()
                table.write((f"{when}" + "\t%d" * 5 + "\n") * len(part) % tuple(numbers))
    return path


def inputs(size, design, one_time):
    FOLDER.mkdir(parents=True, exist_ok=True)
    paths = {}
    for sequences, reads, own in (("dated", "reads", design), ("undated", "pool", design | one_time)):
        paths[sequences] = FOLDER / f"{size}-{sequences}.fasta"
        paths[sequences].write_text(truth.fasta(SEED, **own))
        counts = truth.reads(SEED, **own | {"genomes": 500, "depth": 1500})
        paths[reads] = write_table(FOLDER / f"{size}-{reads}.tsv", counts, own["times"])
    return paths


def seconds(call):
    spent = cpu_seconds(call)
    return f"{1e3 * spent:.2g} ms" if spent < 0.1 else f"{spent:.2g} s" if spent < 100 else f"{spent:.0f} s"


def analysis(command, path, options):
    data, words = sfabc.read(path), [f"--{name}={value}" for name, value in options.items()]
    return seconds(lambda: FUNCTIONS[command](data, seed=1, **options)), runner(command, path, "--seed=1", *words)


def others(design, paths):
    """The cells of the features that are no single analysis."""
    data, out = sfabc.read(paths["dated"]), FOLDER / "out"
    result, trained = sfabc.estimate(data, seed=1), []
    settings = {name: design[name] for name in ("N", "mu", "times", "genomes", "sites")}
    words = [f"--{name}={','.join(map(str, np.atleast_1d(value)))}" for name, value in settings.items()]
    ranges, size = {name: (design[name] / 3, design[name] * 3) for name in ("N", "mu")}, design["sites"] // 4
    shutil.rmtree(out, ignore_errors=True)

    def count():
        with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink):
            run(["count", str(paths["reads"])])

    return {
        "`count`, site table": (seconds(count), runner("count", paths["reads"])),
        "`simulate`": (seconds(lambda: sfabc.simulate(**settings)), runner("simulate", *words)),
        "`simulate_statistics`, 1,000 rows": (
            seconds(lambda: sfabc.simulate_statistics(data, [design["N"]] * 1000, design["mu"])),
            "",
        ),
        "`train`, ninefold ranges": (seconds(lambda: trained.append(sfabc.train(data, **ranges, seed=1))), ""),
        "trained `estimate`": (seconds(lambda: trained[0].estimate(data)), ""),
        "four windows": (
            seconds(lambda: sfabc.estimate_many(sfabc.windows(data, size), seed=1)),
            runner("estimate", paths["dated"], "--seed=1", "--windows", size),
        ),
        "`save`; `estimate --out`": (
            seconds(lambda: sfabc.save(result, out, data, overwrite=True)),
            runner("estimate", paths["dated"], "--seed=1", "--out", out, "--overwrite"),
        ),
    }


def main(_):
    designs = SMALL, LARGE
    sizes = [inputs(*each) for each in zip(("small", "large"), designs, ONE_TIME, strict=True)]
    header("CPU time and peak memory", "Small: API", "Small: runner", "Large: API", "Large: runner")
    bare, imported = (measure(sys.executable, "-c", code).cpu for code in ("pass", "import sfabc"))
    row("start-up: `import sfabc`; `--version`", f"{1e3 * max(imported - bare, 0):.0f} ms", runner("--version"), "", "")
    for name, (command, kind, options) in FEATURES.items():
        row(name, *(cell for paths in sizes for cell in analysis(command, paths[kind], options)))
    small, large = map(others, designs, sizes)
    for name in small:
        row(name, *small[name], *large[name])
