"""The scan's answers beside those of plink2 and GEMMA, which must be on the path."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import genlace
from genlace.association.null_model import NullModel
from genlace.io.genotypes import write_plink
from genlace.prepare.cohort import prepare_cohort
from genlace.prepare.scores import polygenic_score
from validation.study import SHARED_DATA, save, study_options

MOUSE = SHARED_DATA / "mouse_hs1940"
MOUSE_LINKS = {"CD8": "17", "ALP": "4", "HDL": "1", "BMI": "2"}


def call(folder, *arguments):
    subprocess.run(list(map(str, arguments)), cwd=folder, check=True, capture_output=True)


def t_values_beside_plink(folder, seed):
    """Ours and plink2's, for a normal, a skewed and an incomplete measure, given covariates."""
    prefix = SHARED_DATA / "geuvadis_chr22" / "geuvadis_chr22"
    genotypes = genlace.read_genotypes(prefix)
    covariates = genlace.read_table(prefix.with_name("covariates.tsv")).loc[genotypes.subjects]
    values = np.random.default_rng(seed).standard_normal((len(covariates), 3))
    values[:, 0] += genotypes.read(slice(5_000, 5_001))[:, 0]
    values[:, 1], values[::10, 2] = np.exp(values[:, 1]), np.nan
    brain = pd.DataFrame(values, covariates.index, ["normal", "skewed", "incomplete"])
    for name, table in (("brain", brain), ("covariates", covariates)):
        table.to_csv(folder / name, sep="\t", index_label="#IID", na_rep="NA")
    options = "--pheno brain --covar covariates --glm hide-covar omit-ref --vif 999 --threads 1"
    call(folder, "plink2", "--bfile", prefix, *options.split(), "--memory", 1_000)
    files = {name: folder / f"plink2.{name}.glm.linear" for name in brain}
    theirs = pd.concat({name: pd.read_table(file, index_col="ID") for name, file in files.items()})
    options = {"statistic": "linear", "pcs": 0, "summary_statistics": True}
    ours = genlace.scan(genotypes, brain, covariates, **options).tables["tests"]
    theirs = theirs.loc[pd.MultiIndex.from_frame(ours[["measure", "snp"]])]
    return (ours["beta"] / ours["standard_error"]).to_numpy(), theirs["T_STAT"].to_numpy()


def scores_beside_plink(folder, seed):
    """Our sums and plink2's, for random weights on either allele of every tenth SNP."""
    prefix, rng = SHARED_DATA / "geuvadis_chr22" / "geuvadis_chr22", np.random.default_rng(seed)
    genotypes = genlace.read_genotypes(prefix)
    snps = genotypes.variants[::10]
    alleles = snps["counted_allele"].where(rng.random(len(snps)) < 0.5, snps["other_allele"])
    weights = pd.DataFrame({"id": snps["id"], "A1": alleles, "beta": rng.normal(size=len(snps))})
    weights.to_csv(folder / "weights", sep="\t", index=False)
    options = "--score weights header cols=scoresums --threads 1 --memory 1000"
    call(folder, "plink2", "--bfile", prefix, *options.split())
    theirs = pd.read_table(folder / "plink2.sscore", index_col=0)["SCORE1_SUM"]
    ours = polygenic_score(genotypes, genlace.read_weights(folder / "weights"))
    return ours.to_numpy(), theirs[ours.index].to_numpy()


def strengths_beside_gemma(folder, links=MOUSE_LINKS, mice=slice(None)):
    """Yield each trait with our -log10 p and GEMMA's on one chromosome, given our kinship."""
    traits = genlace.read_table(MOUSE / "phenotypes.tsv")[list(links)][mice]
    cohort = prepare_cohort(genlace.read_genotypes(MOUSE / "mouse_hs1940.bed"), traits)
    model = NullModel.fit(cohort, cohort.brain.to_numpy())
    np.savetxt(folder / "design", np.column_stack([np.ones(len(cohort.design)), cohort.design]))
    for column, (trait, chromosome) in enumerate(links.items()):
        own = cohort.genotypes.variants["chromosome"] == chromosome
        snps = cohort.genotypes.select(snps=own.to_numpy())
        write_plink(snps, folder / "snps")
        cohort.brain[trait].to_csv(folder / "trait", header=False, index=False, na_rep="NA")
        np.savetxt(folder / "kinship", model.mixed.without(chromosome).covariance.terms[0], "%.6f")
        call(folder, *"gemma -bfile snps -p trait -c design -k kinship -lmm 1 -o out".split())  # noqa: SIM905
        theirs = pd.read_table(folder / "output" / "out.assoc.txt", index_col="rs")["p_wald"]
        ours = model.test(snps.read(), chromosome).neg_log10_p[:, column]
        yield trait, pd.Series(ours, snps.variants["id"])[theirs.index], -np.log10(theirs)


def main():
    seed = study_options(__doc__, runs=1).parse_args().seed
    with TemporaryDirectory() as name:
        pairs = [("t beside plink2", *t_values_beside_plink(Path(name), seed))]
        pairs.append(("score beside plink2", *scores_beside_plink(Path(name), seed)))
        for trait, *both in strengths_beside_gemma(Path(name)):
            pairs.append((f"{trait}: -log10 p beside GEMMA", *both))
    rows, (figure, axes) = [], plt.subplots(1, len(pairs), figsize=(3 * len(pairs), 2.8))
    for ax, (what, ours, theirs) in zip(axes, pairs, strict=True):
        gap, agreement = np.abs(ours - theirs).max(), np.corrcoef(ours, theirs)[0, 1]
        rows.append((what, len(ours), f"{agreement:.5f}", gap, ours.max(), theirs.max()))
        ax.plot(theirs, ours, ".", ms=3)
        ax.axline((0, 0), slope=1, color="grey", ls=":")
        ax.set_title(what, size=9)
    columns = ["comparison", "tests", "correlation", "largest_gap", "our_largest", "their_largest"]
    save("scan_peers", pd.DataFrame(rows, columns=columns), figure)


if __name__ == "__main__":
    main()
