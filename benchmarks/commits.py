"""The source of earlier commits, to run beside today's."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def source_of(commit: str) -> Path:
    """A folder with the commit's files. It is kept in build/, so that its kernels are compiled only once."""
    name = subprocess.check_output(["git", "rev-parse", "--short", commit], cwd=ROOT, text=True).strip()
    folder = ROOT / "build" / "commits" / name
    if not folder.exists():
        content = subprocess.check_output(["git", "archive", name], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            archive.extractall(folder, filter="data")
    return folder


def output_of(source: Path, *arguments: str) -> str:
    """Runs Python in an empty folder, with `neuroevo` taken from `source`."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.check_output([sys.executable, *arguments], cwd=scratch, env=environment, text=True)
