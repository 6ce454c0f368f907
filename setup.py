"""Declares the extension modules. Each .pyx names its own C sources in a `# distutils:` line."""

import sys
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

# No fused multiply-add and no reordering of sums: every instruction set must give the same bits for a seed.
FLAGS = (
    ["/O2", "/std:c11", "/fp:precise"]
    if sys.platform == "win32"
    else [
        "-O3",
        "-std=c11",
        "-ffp-contract=off",
        "-fno-wrapv",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-fvisibility=hidden",
    ]
)

extensions = Extension(
    "*",
    ["sfabc/**/*.pyx"],
    include_dirs=["csrc"],
    depends=glob("csrc/**/*.h", recursive=True),
    extra_compile_args=FLAGS,
)

setup(
    ext_modules=cythonize(
        [extensions],
        build_dir="build/cython",
        compiler_directives={"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True},
    )
)
