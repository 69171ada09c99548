"""The graph, from files to a finished result folder with its report."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

import genlace
from benchmarks.table import Row
from benchmarks.timing import time_command
from validation.plain_cohorts import as_genotypes, as_table, write_cohort
from validation.study import SHARED_DATA

PLANTED = 10


def write_files(folder, subjects, snps, measures, missing=0.0):
    """SNPs in weak LD, measures that follow their neighbours, two covariates and a few links."""
    rng = np.random.default_rng(0)

    def chain(columns, link):
        return lfilter([np.sqrt(1 - link**2)], [1, -link], rng.standard_normal((subjects, columns)))

    hidden, frequency = chain(snps, 0.3), rng.uniform(0.05, 0.5, snps)
    calls = np.add(
        hidden > ndtri((1 - frequency) ** 2), hidden > ndtri(1 - frequency**2), dtype="f4"
    )
    causes = calls[:, :: snps // PLANTED][:, :PLANTED]
    values = chain(measures, 0.5) + 0.5 * rng.standard_normal((subjects, 1))
    values[:, :PLANTED] += causes / causes.std(axis=0) * min(8 / np.sqrt(subjects), 0.8)
    for table in (calls, values):
        table[rng.random(table.shape) < missing] = np.nan
    genotypes = as_genotypes(calls, chromosomes=22)
    covariates = as_table(rng.standard_normal((subjects, 2)), genotypes, "covariate")
    return write_cohort(folder, genotypes, as_table(values.round(4), genotypes), covariates)


def time_graph(files, out, *more, name="genlace", runs=1, warm=False):
    options = [f"--{option}={path}" for option, path in files.items()]
    command = ["genlace", "graph", *options, *more, "--out", out, "--overwrite", "--quiet"]
    return time_command([*command, "--threads", 2], name, runs=runs, threads=2, warm=warm)


def simulated_rows(folder):
    def timed(*shape, missing=0.0, **options):
        return time_graph(write_files(folder, *shape, missing), folder / "out", **options)

    def found():
        edges = genlace.load_result(folder / "out").edges.query("kind == 'snp-brain'")
        return f"{(~edges['conditional_only']).sum()} links; {PLANTED} were planted"

    work = "`graph`, {:,} subjects x {:,} SNPs x {:,} measures".format
    paper = 200, 426, 264
    ours = timed(*paper, runs=3, warm=True)
    yield Row(work(*paper), ours, accuracy=found(), most_seconds=10, most_megabytes=1024)
    files = write_files(folder, *paper)
    yield Row(f"{work(*paper)}, paper preset", time_graph(files, folder / "out", "--preset=paper"))

    middle, large = (2_000, 426, 264), (5_000, 5_000, 1_000)
    complete = timed(*middle, name="no missing values")
    yield Row(work(*middle), complete, accuracy=found())
    gappy = timed(*middle, missing=0.1)
    yield Row(
        f"{work(*middle)}, 10% missing", gappy, None, found(), baseline=complete, most_growth=3
    )
    ours = timed(*large)
    yield Row(work(*large), ours, accuracy=found(), most_seconds=120, most_megabytes=6144)


def real_rows(folder):
    for name, bed, table, seconds in (
        ("bxd_brain", "bxd.bed", "brain.tsv", 30),
        ("mouse_hs1940", "mouse_hs1940.bed", "phenotypes.tsv", 60),
    ):
        files = {"genotypes": SHARED_DATA / name / bed, "brain": SHARED_DATA / name / table}
        ours = time_graph(files, folder / "out")
        yield Row(f"`graph` on {name}", ours, most_seconds=seconds, most_megabytes=2048)


def rows():
    with TemporaryDirectory() as name:
        yield from simulated_rows(Path(name))
        if SHARED_DATA.is_dir():
            yield from real_rows(Path(name))
