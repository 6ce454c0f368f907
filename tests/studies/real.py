"""The public data in ../shared/data: python -m tests.studies.real"""

import time

import sfabc
from sfabc.display import format_number
from tests.peers import SHARED
from tests.studies import harness

RSV = {"time_pattern": r"s(\d+)$", "time_unit": "years"}
P7 = {"time_pattern": r"p7[cp](\d+)", "time_unit": "months"}
POL, ENV = ({"region": region, "time_unit": "days"} for region in ("2085-5096", "6225-8795"))
GROWING = {"population": "exponential"}
RUNS = {
    "RSV-A G gene": ("rsv2/RSV2.nex", RSV, {}),
    "influenza": ("flu/Flu.nex", {"time_unit": "years"}, {}),
    "HIV env, patient 7": ("hiv-env-p7/p7.fasta", P7, {}),
    "HIV env, patient 7, exponential": ("hiv-env-p7/p7.fasta", P7, GROWING),
    "HIVEVO pol": ("hivevo-p2/samples.tsv", POL, {}),
    "HIVEVO pol, exponential": ("hivevo-p2/samples.tsv", POL, GROWING),
    "HIVEVO env, exponential": ("hivevo-p2/samples.tsv", ENV, GROWING),
    "CAP188": ("cap188/samples.tsv", {}, {}),
}


def cell(found):
    return "{} ({} to {})".format(*map(format_number, vars(found).values()))


def main():
    harness.header("Data", "mu", "N", "Time unit", "Warnings", "CPU s")
    messages = []
    for name, (path, reading, options) in RUNS.items():
        start = time.process_time()
        data = sfabc.read(SHARED / "data" / path, **reading)
        result = sfabc.estimate(data, seed=1, **options)
        codes, seconds = ", ".join(notice.code for notice in result.warnings), time.process_time() - start
        harness.row(name, cell(result["mu"]), cell(result["N"]), data.time_unit, codes or "none", f"{seconds:.1f}")
        messages += [
            f"{name}: {text}" for text in (*(notice.message for notice in result.warnings), *result.verdicts())
        ]
    control = sfabc.read(SHARED / "data/sars2-control/control.bam")
    for method in ("abc", "watterson"):
        result = sfabc.estimate_theta(control, method, seed=1)
        floor, codes = result.diagnostics["data"]["floor"][0], [notice.code for notice in result.warnings]
        messages.append(f"Synthetic control, {method}: theta {cell(result['theta'])}, floor {floor:.1%}, {codes}")
    print("", *messages, sep="\n")


if __name__ == "__main__":
    main()
