"""What every study shares: its options, where it finds data and how it saves its results."""

import argparse
from pathlib import Path

import matplotlib
import numpy as np

matplotlib.use("Agg")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUTPUT = Path(__file__).parent / "output"


def study_options(description, runs):
    """A parser with ``--runs`` and ``--seed``. A study may add to it."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=runs, help="replicates for each scenario")
    parser.add_argument("--seed", type=int, default=2027, help="seed of the first replicate")
    return parser


def standard_error(values):
    """Monte Carlo error of a mean."""
    return np.std(values, ddof=1) / np.sqrt(len(values))


def save(name, table, figure):
    """Print the table, and write it and the figure to ``validation/output``."""
    OUTPUT.mkdir(exist_ok=True)
    table.to_csv(OUTPUT / f"{name}.tsv", sep="\t", index=False, float_format="%.4g")
    figure.savefig(OUTPUT / f"{name}.png", dpi=130, bbox_inches="tight")
    print(table.to_string(index=False, float_format=lambda value: f"{value:.3g}"))
