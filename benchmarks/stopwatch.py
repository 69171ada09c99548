"""Time a Python call. Run as a script, it times a peer in another interpreter."""

import ctypes
import gc
import os
import pickle
import re
import time
from pathlib import Path

CPU_TIME = "GENLACE_BENCHMARK_CPU_TIME"
_STATUS = Path("/proc/self/status")


def measure(call, runs):
    """Seconds for each run, the largest rise in resident megabytes, and the last answer."""
    clock = time.process_time if os.environ.get(CPU_TIME) else time.perf_counter
    times, before, answer = [], _reset_peak(), None
    for _ in range(runs):
        del answer
        start = clock()
        answer = call()
        times.append(clock() - start)
    return times, _peak() - before, answer


def _peak():
    if not _STATUS.exists():
        return float("nan")
    return int(re.search(r"VmHWM:\s*(\d+)", _STATUS.read_text())[1]) / 1024


def _reset_peak():
    gc.collect()
    if _STATUS.exists():
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    return _peak()


if __name__ == "__main__":
    setup, call, runs, names = pickle.loads(Path("job").read_bytes())
    exec(setup, names)
    Path("answer").write_bytes(pickle.dumps(measure(lambda: eval(call, names), runs)))
