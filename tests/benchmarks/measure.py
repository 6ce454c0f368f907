"""Timing whole processes."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

from tests.peers import ROOT

# A child's peak memory starts from its parent's, so a bare interpreter stands between.
LAUNCH = """import os, subprocess, sys
with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
    _, status, usage = os.wait4(process.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(status != 0)"""


class Cost(NamedTuple):
    cpu: float
    megabytes: float
    wall: float

    def __str__(self):
        return f"{self.cpu:.{2 if self.cpu < 10 else 0}f} s, {self.megabytes:,.0f} MB"


def measure(*command):
    began, environment = time.perf_counter(), os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    words = [sys.executable, "-S", "-c", LAUNCH, *map(str, command)]
    cpu, memory = map(float, subprocess.check_output(words, cwd=ROOT, env=environment).split())
    return Cost(cpu, memory / (2**20 if sys.platform == "darwin" else 2**10), time.perf_counter() - began)


def runner(*words):
    return measure(sys.executable, "-m", "sfabc", *words)


def cpu_seconds(call, least=0.3):
    """Of one call in this process, repeated until the clock can be trusted."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < least:
        call()
        calls += 1
    return spent / calls
