import numpy as np
import pandas as pd
import pytest

import genlace
from genlace.errors import InputError
from genlace.numerics.regression import standardise
from genlace.prepare.cohort import prepare_cohort
from genlace.prepare.loci import clump, prune
from validation.plain_cohorts import as_genotypes, as_table, sibling_calls, unrelated_calls


def prepared(calls, chromosomes=10, **options):
    genotypes = as_genotypes(calls, chromosomes)
    brain = as_table(np.random.default_rng(0).standard_normal((len(calls), 2)), genotypes)
    return prepare_cohort(genotypes, brain, **options)


def two_ancestries(rng, subjects=300, snps=3000):
    ancestry = np.arange(subjects) % 2
    frequencies = rng.uniform(0.2, 0.5, snps) + 0.06 * rng.standard_normal((2, snps))
    return rng.binomial(2, frequencies.clip(0.02, 0.98)[ancestry]).astype(float), ancestry


def test_one_population_needs_no_components_and_has_no_relatives():
    cohort = prepared(unrelated_calls(np.random.default_rng(1), 300, 3000))
    assert cohort.ancestry.shape[1] == 0
    assert cohort.relatives is None


def test_two_ancestries_give_one_component_and_no_relatives():
    calls, ancestry = two_ancestries(np.random.default_rng(2))
    cohort = prepared(calls)
    assert cohort.ancestry.shape[1] == 1
    assert abs(np.corrcoef(cohort.ancestry.iloc[:, 0], ancestry)[0, 1]) > 0.95
    assert pd.crosstab(cohort.strata, ancestry).min(axis=1).sum() == 0
    assert cohort.relatives is None


def test_ancestry_comes_from_the_whole_file_after_a_selection():
    genotypes = as_genotypes(two_ancestries(np.random.default_rng(3))[0], 10)
    cohort = prepare_cohort(genotypes.select(snps=np.arange(20)), None)
    assert (cohort.genotypes.shape[1], cohort.ancestry.shape[1]) == (20, 1)


def test_a_long_block_of_ld_is_no_component():
    rng = np.random.default_rng(4)
    calls = unrelated_calls(rng, 300, 3000)
    calls[:, 1400:1600] = np.where(rng.random((300, 200)) < 0.9, calls[:, :1], calls[:, 1400:1600])
    assert prepared(calls, chromosomes=1).ancestry.shape[1] == 0


def test_siblings_are_found_as_their_families():
    calls, families = sibling_calls(np.random.default_rng(5), 80, 3, 3000)
    assert prepared(calls).relatives.clusters.tolist() == families.tolist()


def test_on_one_chromosome_only_many_close_pairs_count_as_relatives():
    rng = np.random.default_rng(6)
    calls = unrelated_calls(rng, 240, 3000)
    calls[1, :900] = calls[0, :900]
    assert prepared(calls, chromosomes=10).relatives is not None
    assert prepared(calls, chromosomes=1).relatives is None
    assert prepared(sibling_calls(rng, 80, 3, 3000)[0], chromosomes=1).relatives is not None


def test_a_small_file_says_that_it_cannot_tell():
    calls, families = sibling_calls(np.random.default_rng(7), 40, 2, 60)
    assert "--family" in prepared(calls).notes[-1]
    assert prepared(calls, family=families).relatives.households.tolist() == families.tolist()


def test_twins_stay_and_a_subject_entered_twice_goes():
    rng = np.random.default_rng(8)
    calls, values = unrelated_calls(rng, 100, 300), rng.standard_normal((100, 3))
    calls[[1, 3]], values[3] = calls[[0, 2]], values[2]
    genotypes = as_genotypes(calls)
    subjects = prepare_cohort(genotypes, as_table(values, genotypes)).subjects
    assert subjects["subject"][~subjects["kept"]].tolist() == ["s00003"]


def test_real_ancestry_is_found(shared_data):
    folder = shared_data / "kg_phase1"
    cohort = prepare_cohort(
        genlace.read_genotypes(next(folder.glob("*.bed"))), None, screen_snps=False
    )
    known = genlace.read_table(folder / "samples.tsv")["super_pop"].reindex(cohort.ancestry.index)
    leading = cohort.ancestry.iloc[:, :2][known.notna()]
    assert (leading.groupby(known).transform("mean").var() / leading.var() > 0.95).all()


@pytest.mark.parametrize(
    ("genotypes", "brain", "message"),
    [
        (np.eye(30), np.ones((29, 2)), "29 rows, but the other inputs have 30"),
        (np.eye(10), np.eye(10), "Too few subjects"),
        (np.eye(30), np.array([*range(29), "tall"]), "'tall' is not a number"),
        (np.eye(30), np.full((30, 1), np.inf), "infinite"),
        (np.eye(30) * -9, np.eye(30), "-9 is no allele count"),
        (np.eye(30), np.ones((30, 2)), "no measure is usable"),
        (np.zeros((30, 2)), np.arange(30.0), "no SNP is usable"),
    ],
)
def test_bad_arrays_name_their_cause(genotypes, brain, message):
    with pytest.raises(InputError, match=message):
        prepare_cohort(genotypes, brain)


def test_one_plain_column_or_rounded_dosage_leaves_ancestry_alone():
    rng = np.random.default_rng(12)
    calls = two_ancestries(rng)[0]
    calls[:, 0], calls[0, 1] = rng.standard_normal(300), 2.001
    cohort = prepare_cohort(calls, None)
    assert np.flatnonzero(cohort.genotypes.continuous).tolist() == [0]
    assert cohort.ancestry.shape[1] == 1
    assert "1 of the 3,000 genetic columns" in cohort.notes[0]


@pytest.mark.parametrize(("stray", "share"), [(22, 0.0001), (3, 0.05), (-999, 0.3)])
def test_a_stray_value_among_counts_is_refused(stray, share):
    rng = np.random.default_rng(13)
    calls = unrelated_calls(rng, 200, 300)
    calls[rng.random(calls.shape) < share] = stray
    with pytest.raises(InputError, match=f"{stray} is no allele count"):
        prepare_cohort(calls, None)


@pytest.mark.parametrize(
    ("draw", "plain"),
    [
        (lambda rng, shape: rng.uniform(0.05, 0.45, shape), True),
        (lambda rng, shape: rng.beta(0.3, 0.3, shape), True),
        (lambda rng, shape: rng.integers(0, 4, shape), True),
        (lambda rng, shape: rng.integers(0, 2, shape), False),
        (lambda rng, shape: rng.normal(rng.binomial(2, 0.3, shape), 0.3).clip(0, 2), False),
    ],
    ids=["proportions", "methylation", "ratings", "carriers", "dosages"],
)
def test_plain_features_are_told_from_counts_and_all_stay(draw, plain):
    genotypes = prepare_cohort(draw(np.random.default_rng(14), (100, 8)), None).genotypes
    assert genotypes.continuous.tolist() == [plain] * 8


def test_sex_is_adjusted_for_when_x_is_analysed_and_no_covariate_holds_it():
    rng = np.random.default_rng(15)
    calls, male = unrelated_calls(rng, 200, 160), np.arange(200) % 2
    calls[male == 1, 100:] = 2 * (rng.random((100, 60)) < 0.3)
    genotypes = as_genotypes(calls)
    genotypes.file_variants.loc[100:, "chromosome"] = "X"
    design = prepare_cohort(genotypes, None).design
    assert (design["sex (from chromosome X)"] > 0).tolist() == male.tolist()
    assert prepare_cohort(genotypes, None, male).adjusted_for == ("covariate_0",)
    assert prepare_cohort(genotypes.select(snps=slice(100)), None).adjusted_for == ()


def ld_chain(rng, subjects=2000, snps=60, link=0.9):
    steps = np.abs(np.subtract.outer(np.arange(snps), np.arange(snps)))
    return standardise(rng.standard_normal((subjects, snps)) @ np.linalg.cholesky(link**steps).T)


def test_loci_never_chain_or_cross_chromosomes():
    scores = ld_chain(np.random.default_rng(9))
    variants = as_genotypes(np.zeros((2, 60)), chromosomes=2).variants
    locus, indexes = clump(scores, variants)
    r2 = np.corrcoef(scores.T) ** 2
    assert 2 < indexes.size < 10
    assert (r2[np.arange(60), indexes[locus]] > 0.1).all()
    assert not set(locus[:30]) & set(locus[30:])


def test_without_a_map_only_near_duplicates_share_a_locus():
    scores = ld_chain(np.random.default_rng(10), snps=6)
    scores[:, 5] = -scores[:, 0]
    variants = as_genotypes(np.zeros((2, 6))).variants.assign(position=0)
    locus, indexes = clump(scores, variants)
    assert indexes.size == 5
    assert locus[5] == locus[0]


def test_pruned_snps_are_in_little_ld():
    scores = ld_chain(np.random.default_rng(11))
    kept = prune(scores, np.zeros(60, dtype=int))
    assert kept.size > 4
    assert np.triu(np.corrcoef(scores[:, kept].T) ** 2, k=1).max() <= 0.2
