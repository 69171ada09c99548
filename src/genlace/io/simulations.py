"""A simulated cohort as the files that a researcher would bring."""

from pathlib import Path

import pandas as pd

from genlace.data import Genotypes
from genlace.io.genes import write_genes
from genlace.io.genotypes import write_plink
from genlace.io.gmt import write_gene_sets
from genlace.io.tsv import write_tsv
from genlace.simulate.simulation import Simulation


def write_simulation(simulation: Simulation, folder: Path) -> dict[str, Path]:
    """Write each part that there is. Returns the inputs, by the option that reads them."""
    files = {}
    for option in ("genotypes", "brain", "covariates"):
        part = getattr(simulation, option)
        if isinstance(part, Genotypes):
            files[option] = folder / "genotypes.bed"
            write_plink(part, folder / "genotypes")
        elif isinstance(part, pd.DataFrame):
            files[option] = folder / f"{option}.tsv"
            write_tsv(part.reset_index(names="subject"), files[option])
    if simulation.genes is not None:
        files["genes"] = folder / "genes.bed"
        write_genes(simulation.genes, files["genes"])
    if simulation.gene_sets:
        files["gene_sets"] = folder / "gene_sets.gmt"
        write_gene_sets(simulation.gene_sets, files["gene_sets"])
    for name, table in {"truth": simulation.truth, **simulation.extras}.items():
        write_tsv(table, folder / f"{name}.tsv")
    return files
