"""Runs BEAST and LAMARC through the scripts in ../shared/peers."""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / "build" / "peers"


def run_peer(name, fasta, *options, reuse=True):
    """The JSON that "beast" or "lamarc" prints for this FASTA text. Benchmarks pass reuse=False to time it anew."""
    words = [str(option) for option in options]
    stored = CACHE / f"{name}-{hashlib.sha256(repr((fasta, words)).encode()).hexdigest()[:20]}.json"
    if not (reuse and stored.exists()):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.fasta")
            path.write_text(fasta)
            command = [sys.executable, "-B", SHARED / "peers" / f"{name}_run.py", path, *words]
            output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        CACHE.mkdir(parents=True, exist_ok=True)
        stored.write_text(output)
    return json.loads(stored.read_text())
