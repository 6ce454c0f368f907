"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.peers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def examples(page):
    """Blocks of `python` and `sh`. Those of `bash` set up a machine."""
    return re.findall(r"(?<!<!-- not run -->\n)^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(page, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for language, code in examples(page):
            if language == "python":
                exec(code, names)
            else:
                subprocess.run(["sh", "-ec", code], env=os.environ | {"PATH": path, "PYTHONPATH": ROOT}, check=True)


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    run(TUTORIAL, folder := tmp_path_factory.mktemp("tutorial"))
    return folder


def test_the_tutorial_ends_in_a_report(tutorial):
    assert "N is about" in (tutorial / "results" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if p != TUTORIAL and examples(p)], ids=lambda page: page.name)
def test_examples_run_on_the_tutorials_files(page, tutorial, tmp_path):
    run(page, shutil.copytree(tutorial, tmp_path / "work", ignore=shutil.ignore_patterns("results")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
