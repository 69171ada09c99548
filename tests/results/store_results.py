"""Write a small result of each kind, from simulated data, for later releases to open.

Run it once for each new ``format_version``: ``python tests/results/store_results.py``.
"""

import shutil
import tempfile
from contextlib import chdir
from dataclasses import replace
from functools import partial
from pathlib import Path

import genlace
from genlace.io.simulations import write_simulation
from genlace.results.record import FORMAT_VERSION

STORED = Path(__file__).resolve().parent / "stored" / f"format-{FORMAT_VERSION}"


def analyse():
    cohort = genlace.simulate.cohort(240, 20, effect=0.7)
    linked = cohort.truth.query("kind == 'snp-brain'")["target"].value_counts().index
    brain = cohort.brain[linked[:10]]
    files = write_simulation(replace(cohort, brain=brain[:180]), Path())
    brain[180:].to_csv("second.csv")
    genlace.run("simulate", design="timeseries", subjects=20, out="rest")
    run = partial(genlace.run, threads=1)
    yield run("graph", **files, group="sex", out="graph")
    yield run("dcca", **files, permutations=199, out="dcca")
    yield run("scan", **files, out="scan")
    second = {"genotypes": files["genotypes"], "brain": "second.csv"}
    yield run("replicate", result="graph", **second, out="replicate")
    yield run("compare", first="graph", second="scan", out="compare")
    rest = {name: f"rest/{name}.tsv" for name in ("labels", "covariates")}
    yield run("connectivity", timeseries="rest/timeseries", **rest, group="sex", out="connectivity")


if __name__ == "__main__":
    STORED.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        drawn = shutil.ignore_patterns("report.html", "figures", "exports")
        for result in analyse():
            shutil.copytree(result.path, STORED / result.kind, ignore=drawn)
