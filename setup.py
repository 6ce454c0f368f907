"""Declares the extension modules."""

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

SOURCES = {
    "sfabc._core": glob("csrc/*.c"),
    "sfabc.likelihood._sampler": [*glob("csrc/likelihood/*.c"), "csrc/random.c"],
    "sfabc.readers._pileup": glob("csrc/readers/*.c"),
    "sfabc.readers._rows": [],
}
extensions = [
    Extension(
        name,
        [name.replace(".", "/") + ".pyx", *sorted(sources)],
        include_dirs=["csrc"],
        depends=glob("csrc/**/*.h", recursive=True),
        extra_compile_args=FLAGS,
    )
    for name, sources in SOURCES.items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True},
    )
)
