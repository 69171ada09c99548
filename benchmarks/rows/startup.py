"""What a new user waits for: the import, the help, and the first and second demo."""

import os
import sys
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.table import Row
from benchmarks.timing import time_command


def rows():
    imported = time_command([sys.executable, "-c", "import genlace"], runs=5, warm=True)
    yield Row("`import genlace`", imported, most_seconds=0.3)
    helped = time_command(["genlace", "--help"], runs=5, warm=True)
    yield Row("`genlace --help`", helped, most_seconds=0.3)
    with TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=f"{folder}/cache"):
        demo = ["genlace", "demo", "--out", f"{folder}/demo", "--overwrite", "--quiet"]
        yield Row("First `demo`, compiling", time_command(demo, runs=1, threads=2), most_seconds=60)
        yield Row("Later `demo`", time_command(demo, runs=3, threads=2), most_seconds=20)
