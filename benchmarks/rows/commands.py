"""Every other command, on the simulator's cohorts: a small one, and ten times its subjects."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.table import Row
from benchmarks.timing import time_command

SUBJECTS = (50, 500)


def commands(folder, subjects):
    def cohort(name):
        files = {"genotypes": "genotypes.bed", "brain": "brain.tsv", "covariates": "covariates.tsv"}
        return [f"--{option}={folder / name / file}" for option, file in files.items()]

    def out(name):
        return ["--out", folder / name, "--overwrite"]

    genes = [f"--genes={folder}/first/genes.bed"]
    resting = [
        f"--timeseries={folder}/resting/timeseries/*",
        f"--labels={folder}/resting/labels.tsv",
    ]
    size = ["--subjects", subjects]
    yield ["simulate", "timeseries", *size, *out("resting")]
    yield ["simulate", "cohort", *size, *out("first")]
    yield ["graph", *cohort("first"), *out("graph")]
    yield ["scan", *cohort("first"), *out("scan")]
    yield ["dcca", *cohort("first"), *genes, *out("dcca")]
    yield ["connectivity", *resting, *out("connectivity")]
    yield ["compare", folder / "graph", folder / "scan", *out("compare")]
    yield ["enrich", folder / "graph", *genes, f"--gene-sets={folder}/first/gene_sets.gmt"]
    yield ["report", folder / "graph"]


def rows():
    timings = []
    for subjects in SUBJECTS:
        with TemporaryDirectory() as folder:
            timings.append(
                {
                    words[0]: time_command(
                        ["genlace", *words, "--quiet"], f"{subjects} subjects", runs=1, threads=2
                    )
                    for words in commands(Path(folder), subjects)
                }
            )
    small, large = timings
    for name, ours in large.items():
        yield Row(f"`{name}`, {SUBJECTS[1]} subjects", ours, baseline=small[name], most_growth=11)
