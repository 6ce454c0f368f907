"""Installs sfabc as users do, and runs the main job: python -m tests.studies.packaging PYTHON[:REQUIREMENT,...] ...

For each interpreter: a wheel built from the sdist and repaired by auditwheel, and an install from the git URL of this
checkout's last commit. Each goes into a clean environment. Needs build, auditwheel and patchelf 0.14.5.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.peers import ROOT
from tests.studies import harness

VERSIONS = "import numpy, scipy, sys; print(sys.version.split()[0], numpy.__version__, scipy.__version__)"


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def main():
    harness.header("Route", "Python", "NumPy", "SciPy")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("git", "clone", "-q", ROOT, "clone", cwd=folder)
        run(sys.executable, "-m", "build", "--sdist", "-o", folder, "clone", cwd=folder)
        (sdist,) = folder.glob("*.tar.gz")
        for number, target in enumerate(sys.argv[1:] or [sys.executable]):
            python, _, pins = target.partition(":")
            for route in ("wheel", "git"):
                home = folder / f"{number}-{route}"
                run(python, "-m", "venv", home, cwd=folder)
                own, source = home / "bin" / "python", f"git+{ROOT.as_uri()}"
                if route == "wheel":
                    run(own, "-m", "pip", "wheel", "-q", "--no-deps", "-w", "built", sdist, cwd=home)
                    run(sys.executable, "-m", "auditwheel", "repair", *home.glob("built/*.whl"), cwd=home)
                    (source,) = home.glob("wheelhouse/*.whl")
                run(own, "-m", "pip", "install", "-q", source, *filter(None, pins.split(",")), cwd=home)
                run(own, ROOT / "wheelhouse-config" / "check_install.py", cwd=home)
                harness.row(source.name if route == "wheel" else "git URL", *run(own, "-c", VERSIONS, cwd=home).split())


if __name__ == "__main__":
    main()
