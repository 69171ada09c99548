"""Write a large cohort of independent SNPs quickly, for timings and memory."""

import numpy as np
import pandas as pd

from genlace.io.tsv import write_tsv
from genlace.parallel import spans


def write_large_cohort(folder, subjects, snps, measures, seed=0):
    """Write ``cohort.bed``, ``brain.tsv`` and ``covariates.tsv``. ``subjects`` is a multiple of 4.

    The first measure depends on the first SNP. Returns the options that name the files.
    """
    rng, ids = np.random.default_rng(seed), [f"s{number}" for number in range(subjects)]
    with (folder / "cohort.bed").open("wb") as bed:
        bed.write(b"\x6c\x1b\x01")
        for span in spans(snps, 1_000):
            shape = span.stop - span.start, subjects // 4
            # Each bit is 1 with chance 1/2, 1/4 or 1/8, and each call is a pair of bits.
            bits = rng.integers(0, 256, (3, *shape), np.uint8)
            bits[1, ::3] = bits[2, ::3] = bits[2, 1::3] = 255
            other = ~np.bitwise_and.reduce(bits)
            first, second = other & 0x55, other >> 1 & 0x55
            packed = (first | second) << 1 | first & second
            bed.write(packed.tobytes())
            if span.start == 0:
                planted = np.unpackbits(packed[0]).reshape(-1, 4, 2).sum(axis=2)[:, ::-1].ravel()
    number = np.arange(snps)
    bim = {"chromosome": number * 22 // snps + 1, "id": [f"rs{i}" for i in number], "cm": 0}
    bim |= {"position": 1 + 100 * number, "counted": "A", "other": "G"}
    fam = {"family": 0, "id": ids, "father": 0, "mother": 0, "sex": 0, "phenotype": -9}
    for table, suffix in ((bim, "bim"), (fam, "fam")):
        pd.DataFrame(table).to_csv(folder / f"cohort.{suffix}", sep="\t", header=False, index=False)
    brain = rng.standard_normal((subjects, measures))
    brain[:, 0] -= 0.2 * planted
    covariates = np.column_stack([rng.integers(0, 2, subjects), rng.standard_normal((subjects, 3))])
    for name, values, columns in (
        ("brain", brain, [f"m{number}" for number in range(measures)]),
        ("covariates", covariates, ["sex", "PC1", "PC2", "PC3"]),
    ):
        table = pd.DataFrame(values.round(4), columns=columns)
        table.insert(0, "IID", ids)
        write_tsv(table, folder / f"{name}.tsv")
    return {
        "genotypes": folder / "cohort.bed",
        "brain": folder / "brain.tsv",
        "covariates": folder / "covariates.tsv",
    }
