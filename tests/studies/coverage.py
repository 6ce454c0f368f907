"""Coverage and width of the intervals on msprime data: python -m tests.studies.coverage exact reads ..."""

import functools
import time
from collections import Counter

import numpy as np

import sfabc
from tests.studies import harness
from tests.studies.scenarios import ROWS, STUDIES


def analyse(row, seed):
    data, values, options = ROWS[row](seed)
    start = time.process_time()
    try:
        result = sfabc.estimate(data, seed=seed, **options)
    except sfabc.InputError as error:
        if "no variation" not in str(error):
            raise
        return None
    return summary(result, values) | {"seconds": time.process_time() - start}


def summary(result, values):
    nuisances = {name: sfabc.Estimate(**ends) for name, ends in result.diagnostics.get("nuisance", {}).items()}
    found = {name: estimate for name, estimate in (nuisances | result.parameters).items() if name in values}
    verdicts = [f"change {test['verdict']}" for test in result.diagnostics.get("comparison", {}).values()]
    return {
        "covered": {name: found[name].covers(values[name]) for name in found},
        "fold": {name: harness.fold(found[name]) for name in found},
        "ratio": {name: (found[name].estimate or np.nan) / (values[name] or np.nan) for name in found},
        "notes": [notice.code for notice in result.warnings] + sorted(set(verdicts)),
    }


def header():
    harness.header(
        "Data", "Datasets", "Coverage, %", "Median upper/lower", "Median estimate/truth", "Warnings, %", "CPU s"
    )


def report(label, cases):
    def listed(field, reduce, digits):
        values = {name: [case[field][name] for case in cases] for name in cases[0][field]}
        values = {name: x for name, x in values.items() if not np.isnan(np.array(x, float)).all()}
        return ", ".join(f"{name} {reduce(x):.{digits}f}" for name, x in values.items() if np.isfinite(reduce(x)))

    notes = Counter(note for case in cases for note in case["notes"])
    harness.row(
        label,
        len(cases),
        listed("covered", lambda x: 100 * np.mean(x), 1 if len(cases) > 100 else 0),
        listed("fold", np.median, 2),
        listed("ratio", np.nanmedian, 2),
        ", ".join(f"{note} {100 * count / len(cases):.0f}" for note, count in sorted(notes.items())) or "none",
        f"{np.mean([case['seconds'] for case in cases]):.2g}",
    )


def main():
    parser = harness.parser(__doc__, 100)
    parser.add_argument("rows", nargs="*", default=list(STUDIES), help=f"of {list(STUDIES)}, or the names of rows")
    study = harness.Study(parser.parse_args())
    header()
    for row in (row for name in study.options.rows for row in STUDIES.get(name, [name])):
        cases = study.run(functools.partial(analyse, row), study.seeds(list(ROWS).index(row)), row)
        report(row, [case for case in cases if case])


if __name__ == "__main__":
    main()
