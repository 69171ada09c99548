"""Gene sets as GMT files."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from genlace.errors import InputError
from genlace.io.rows import read_rows
from genlace.io.text import as_paths


def read_gene_sets(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> dict[str, tuple[str, ...]]:
    """Read one or several GMT files.

    Parameters
    ----------
    paths : path or list of paths
        Each line holds a name, a description and then genes, separated by tabs.

    Returns
    -------
    dict
        The genes of each set. Different sets of one name are told apart by their description.
    """
    return {name: genes for name, (_, genes) in read_described_sets(paths).items()}


def read_described_sets(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
) -> dict[str, tuple[str, tuple[str, ...]]]:
    """The description and the genes of each set in GMT files."""
    sets: dict[str, tuple[str, tuple[str, ...]]] = {}
    for path in as_paths(paths):
        rows = read_rows(path, "\t", comment="#")
        if not (rows.widths > 2).any():
            raise InputError(
                f"{path.name}: no line holds a name, a description and genes, separated by tabs. "
                "Give a GMT file."
            )
        for row in np.flatnonzero(rows.widths > 2).tolist():
            name, description, *members = (cell.strip('"') for cell in rows.row(row))
            # Enrichr writes a weight after each gene.
            genes = tuple(dict.fromkeys(gene.partition(",")[0] for gene in members if gene))
            names = (name, f"{name} ({description})", f"{name} ({rows.place(row)})")
            if genes:
                free = (n for n in names if n not in sets or sets[n][1] == genes)
                sets[next(free, names[-1])] = description, genes
    return sets


def write_gene_sets(sets: Mapping[str, Sequence[str]], path: Path) -> None:
    """Write gene sets as a GMT file."""
    lines = ("\t".join([name, name, *genes]) + "\n" for name, genes in sets.items())
    path.write_text("".join(lines), encoding="utf-8", newline="\n")
