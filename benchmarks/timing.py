"""Time one side of a comparison: a call here, in another Python or in R, or a whole command."""

import os
import pickle
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import genlace
from benchmarks.stopwatch import CPU_TIME, measure

_HERE = Path(__file__).parent
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RCPP_PARALLEL")


@dataclass(frozen=True)
class Timing:
    """The median of some runs. It is false if the program is absent."""

    name: str
    seconds: float = np.nan
    runs: int = 0
    megabytes: float = np.nan
    threads: int = 1
    answer: Any = None
    note: str = ""

    def __bool__(self):
        return self.runs > 0

    def scaled(self, factor, note):
        """The time for the whole job, from a part of it that ``note`` names."""
        return replace(self, seconds=self.seconds * factor, note=f"scaled up from {note}")


def time_call(call, name="genlace", *, runs=5, threads=1, warm=True):
    """Time ``call()`` in this process, after one untimed call if ``warm``."""
    with genlace.compute_on(threads=threads), threadpool_limits(threads):
        if warm:
            call()
        times, megabytes, answer = measure(call, runs)
    return Timing(name, median(times), runs, megabytes, threads, answer)


def time_python(package, setup, call, *, name=None, runs=1, threads=1, **inputs):
    """Time the expression ``call`` after ``setup``, in the first Python that has ``package``.

    Both see ``inputs`` by name. ``GENLACE_PEER_PYTHON`` lists interpreters to try before this one.
    """
    probe = f"import importlib.metadata as m; print(m.version({package!r}))"
    found = _first_with("GENLACE_PEER_PYTHON", sys.executable, "-c", probe)
    if found is None:
        return Timing(name or package)
    with TemporaryDirectory() as folder:
        Path(folder, "job").write_bytes(pickle.dumps((setup, call, runs, inputs)))
        _run([found[0], "-P", _HERE / "stopwatch.py"], threads, folder)
        times, megabytes, answer = pickle.loads(Path(folder, "answer").read_bytes())
    return Timing(f"{name or package} {found[1]}", median(times), runs, megabytes, threads, answer)


def time_r(package, call, *, extract="result", name=None, runs=3, threads=1, **inputs):
    """Time the R expression ``call``, in the first R that has ``package``.

    It sees the numeric ``inputs`` by name. The answer is ``extract``, an untimed expression of its
    ``result``, flattened by columns. ``GENLACE_RSCRIPT`` lists Rscripts to try before the path's.
    """
    probe = f"cat(format(packageVersion('{package}')))"
    found = _first_with("GENLACE_RSCRIPT", shutil.which("Rscript"), "-e", probe)
    if found is None:
        return Timing(f"R {name or package}")
    with TemporaryDirectory() as folder:
        job = [f"suppressMessages(library({package}))"]
        for key, values in inputs.items():
            array = np.atleast_1d(np.asarray(values, dtype=float))
            array.T.tofile(Path(folder, key))
            job.append(f"{key} <- read_input('{key}', c({', '.join(map(str, array.shape))}))")
        job.append(f"measure(function() {{{call}}}, function(result) {{{extract}}}, {runs})")
        Path(folder, "job.R").write_text("\n".join(job) + "\n")
        _run([found[0], _HERE / "stopwatch.R"], threads, folder)
        times, [megabytes], answer = np.split(np.fromfile(Path(folder, "answer")), [runs, runs + 1])
    label = f"R {name or package} {found[1]}"
    return Timing(label, median(times), runs, megabytes, threads, answer)


def time_command(arguments, name=None, *, runs=3, threads=1, warm=False):
    """Time a whole command, start-up included. Its memory is that of its whole process."""
    program, *rest = map(str, arguments)
    name = name or program
    command = [sys.executable, "-m", program] if program == "genlace" else [shutil.which(program)]
    if command[0] is None:
        return Timing(name)
    # Linux starts a child's peak at its parent's size, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    times = []
    for _ in range(warm + runs):
        start = time.perf_counter()
        used = _run([sys.executable, "-S", "-c", watcher, *command, *rest], threads)
        busy, peak = map(float, used.split())
        times.append(busy if os.environ.get(CPU_TIME) else time.perf_counter() - start)
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Timing(name, median(times[warm:]), runs, megabytes, threads)


@cache
def _first_with(variable, default, *probe):
    """The first program on which ``probe`` works, and what it printed."""
    for program in filter(None, [*os.environ.get(variable, "").split(os.pathsep), default]):
        program = os.path.abspath(shutil.which(program) or program)  # noqa: PTH100  Keeps links.
        reply = subprocess.run([program, *probe], capture_output=True, text=True, check=False)
        if reply.returncode == 0:
            return program, reply.stdout.strip()
    return None


def _run(command, threads, folder=None):
    limits = {f"{library}_NUM_THREADS": str(threads) for library in _THREAD_VARIABLES}
    return subprocess.check_output(command, cwd=folder, env=os.environ | limits, text=True)
