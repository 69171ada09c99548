"""Quality control drops what stands out in a file, and keeps what is usual in it."""

import numpy as np
import pytest

import genlace
from genlace.prepare.cohort import prepare_cohort
from validation.plain_cohorts import as_genotypes, unrelated_calls


def faults(cohort):
    """The reason for each SNP that was left out."""
    snps = cohort.features.query("kind == 'snp' and not kept")
    return dict(zip(snps["feature"], snps["reason"], strict=True))


def test_each_faulty_snp_is_listed_with_its_reason():
    rng = np.random.default_rng(0)
    calls = unrelated_calls(rng, 400, 100)
    calls[10:, 0], calls[:, 1], calls[:, 2], calls[:100, 3] = np.nan, 2, 0, np.nan
    calls[:4, 2], calls[:, 4], calls[:, 5] = (
        1,
        2 * rng.integers(2, size=400),
        rng.random(400) < 0.95,
    )
    genotypes = as_genotypes(calls)
    genotypes.file_variants.loc[7, "position"] = genotypes.file_variants["position"][6]
    assert faults(prepare_cohort(genotypes, None)) == {
        "rs0": "fewer than 15 values",
        "rs1": "constant",
        "rs2": "too rare: fewer than 5 subjects differ from the rest",
        "rs3": "low call rate",
        "rs4": "far from Hardy-Weinberg proportions",
        "rs5": "far from Hardy-Weinberg proportions",
        "rs7": "same position and alleles as an earlier SNP",
    }


def test_inbred_lines_keep_their_snps():
    calls = 2.0 * np.random.default_rng(1).integers(2, size=(200, 100))
    assert faults(prepare_cohort(as_genotypes(calls), None)) == {}


def test_a_snp_that_tells_two_ancestries_apart_stays_and_a_failed_assay_goes():
    rng = np.random.default_rng(2)
    frequencies = np.clip(rng.uniform(0.2, 0.8, 600) + rng.normal(0, 0.08, (2, 600)), 0.05, 0.95)
    frequencies[:, 0] = 0.02, 0.98
    calls = rng.binomial(2, np.repeat(frequencies, 300, axis=0)).astype(float)
    calls[:, 1] = 2 * rng.integers(2, size=600)
    assert list(faults(prepare_cohort(as_genotypes(calls), None))) == ["rs1"]


def test_males_do_not_fail_the_snps_of_x():
    rng = np.random.default_rng(3)
    calls = unrelated_calls(rng, 600, 100)
    calls[:500, 99] = 2 * rng.integers(2, size=500)
    genotypes = as_genotypes(calls)
    genotypes.file_variants.loc[99, "chromosome"] = "X"
    assert faults(prepare_cohort(genotypes, None)) == {}


def test_a_failed_sample_goes():
    calls = unrelated_calls(np.random.default_rng(4), 60, 200)
    calls[4, :80] = np.nan
    dropped = prepare_cohort(as_genotypes(calls), None).subjects.query("not kept")
    assert dropped[["subject", "reason"]].to_numpy().tolist() == [["s00004", "low call rate"]]


@pytest.mark.parametrize("name", ["bxd_brain/bxd", "kg_phase1/kg_phase1"])
def test_real_inbred_and_mixed_cohorts_keep_their_snps(shared_data, name):
    genotypes = genlace.read_genotypes(shared_data / name)
    lost = [why for why in faults(prepare_cohort(genotypes, None)).values() if "Hardy" in why]
    assert len(lost) < 0.01 * genotypes.shape[1]
