"""The C core by itself."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.peers import ROOT


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_core_needs_no_python_and_vector_code_gives_the_portable_bits(tmp_path):
    sources = [*sorted((ROOT / "csrc").glob("*.c")), ROOT / "tests" / "driver.c"]
    common = [
        "cc",
        "-std=c11",
        "-ffp-contract=off",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-I",
        ROOT / "csrc",
        *sources,
        "-lm",
    ]
    builds = {"vector": ["-O3", "-fno-math-errno", "-fno-trapping-math"], "portable": ["-O0", "-DSFABC_PORTABLE"]}
    cpu = Path("/proc/cpuinfo")
    if cpu.exists() and " avx2 " in cpu.read_text():  # a machine with AVX-512 would never take this path
        builds["avx2"] = [*builds["vector"], "-DSFABC_PORTABLE", "-mavx2"]
    hashes = set()
    for name, flags in builds.items():
        subprocess.run([*common, *flags, "-o", tmp_path / name], check=True)
        cases = [("0", "0"), ("2", "0"), ("1", "1"), ("1", "5")]
        hashes.add(tuple(subprocess.check_output([tmp_path / name, "100", *case]) for case in cases))
    assert len(hashes) == 1 and len(set(*hashes)) == 4
