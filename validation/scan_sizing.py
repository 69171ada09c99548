"""Time and memory of whole scans on one thread, up to a biobank's size.

The largest takes about 7 minutes, 6 GB of memory and 2 GB of disk.
"""

import argparse
import resource
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import genlace
from genlace.estimators.scan.memory import need_of_shapes
from genlace.parallel import report_progress_to
from validation.large_cohort import write_large_cohort
from validation.study import OUTPUT

SCANS = [
    (1_000, 100_000, 100, "latent"),
    (1_000, 1_000_000, 100, "latent"),
    (5_000, 10_000, 264, "latent"),
    (5_000, 100_000, 264, "latent"),
    (5_000, 10_000, 264, "distance"),
    (50_000, 100_000, 1_000, "latent"),
]


def timed_scan(files, statistic, out):
    """CPU seconds, in all and in the steps that grow fastest, and the peak of this process."""
    steps = Counter()

    @contextmanager
    def stopwatch(label, _total):
        start = time.process_time()
        try:
            yield lambda: None
        finally:
            steps[label] += time.process_time() - start

    with report_progress_to(stopwatch):
        result = genlace.run("scan", **files, statistic=statistic, out=out, threads=1, memory="8GB")
    return {
        "seconds": time.process_time(),
        "relatives": steps["Looking for relatives"],
        "scanning": steps["Scanning"],
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
        "planted_found": result.hits["snp"][:1].eq("rs0").any(),
        "inflation": result.headline["inflation_factor"],
    }


def in_a_new_process(function, *arguments):
    """A child starts at its parent's peak, so nothing large happens in the parent."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-subjects", type=int, default=50_000, help="skip larger scans")
    most, rows = parser.parse_args().most_subjects, []
    for *shape, statistic in (scan for scan in SCANS if scan[0] <= most):
        with TemporaryDirectory() as name:
            files = in_a_new_process(write_large_cohort, Path(name), *shape)
            used = in_a_new_process(timed_scan, files, statistic, Path(name, "out"))
        planned = sum(need_of_shapes(*shape, statistic=statistic, keep_all=False)) / 1e9
        row = dict(zip(("subjects", "snps", "measures"), shape, strict=True))
        rows.append(row | {"statistic": statistic} | used | {"planned_gb": planned})
        print(rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows).round(2)
    OUTPUT.mkdir(exist_ok=True)
    table.to_csv(OUTPUT / "scan_sizing.tsv", sep="\t", index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
