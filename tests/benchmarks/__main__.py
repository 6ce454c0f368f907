"""Every benchmark: python -m tests.benchmarks [PART ...] [--reuse]. Run it on an idle machine."""

import argparse
import os
from importlib import import_module

PARTS = ("peers", "features", "threads", "scaling", "readers", "likelihood")

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--reuse", action="store_true", help="take BEAST's and LAMARC's stored runs and timings")
    options = parser.parse_args()
    for part in options.parts:
        import_module(f"tests.benchmarks.{part}").main(options)
