import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import genlace
from genlace.io.weights import read_weights
from genlace.prepare.alleles import match_variants
from genlace.prepare.scores import add_scores, average_networks, polygenic_score
from genlace.workflows.annotation import Annotator
from genlace.workflows.inputs import read_cohort_files
from genlace.workflows.scores import apply_scores
from genlace.workflows.settings.scan import ScanSettings
from validation.plain_cohorts import as_genotypes, as_table, unrelated_calls, write_cohort

CATALOG = """\
DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSTRONGEST SNP-RISK ALLELE\tPVALUE_MLOG\tOR or BETA\t95% CI (TEXT)
Height\t1\t1000\trs0-A\t400\t3\t[2.5-3.5]
Height\t1\t1000\trs0-A\t1254.5\t2\t[1.5-2.5]
Height\t1\t2000\trs1-G\t9\t0.3\t[0.2-0.4] unit decrease
Height\t1\t3000\trs2-?\t9\t1.1\t[NR]
Height\t1;1\t3000;4000\trs2-A; rs3-G\t9\t1.1\t[NR]
"""
PGS = """\
###PGS CATALOG SCORING FILE
#format_version=2.0
chr_name\tchr_position\teffect_allele\tother_allele\teffect_weight\tis_recessive\thm_chr\thm_pos
1\t7\tA\tG\t0.5\tFalse\t1\t1000
1\t8\tG\tA\t-0.25\tFalse\t1\t2000
1\t9\tG\tA\t9\tTrue\t1\t3000
"""


def weights_from(tmp_path, text):
    (tmp_path / "weights.txt").write_text(text)
    return read_weights(tmp_path / "weights.txt")


def variants(*rows):
    return pd.DataFrame(rows, columns=list(genlace.data.VARIANT_COLUMNS))


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        (CATALOG, np.log(2), -0.3),
        (PGS, 0.5, -0.25),
        ("rs0 A 1\nrs1 G 2\n", 1, 2),
        ("SNP,A1,OR\nrs0,t,2\nrs1,c,0.5\n", np.log(2), -np.log(2)),
    ],
)
def test_each_layout_gives_the_hand_score(tmp_path, text, first, second):
    calls = np.array([[0, 0, 1], [1, 2, 0], [2, np.nan, 2]])
    chromosomes = 3 if text == CATALOG else 1
    score = polygenic_score(as_genotypes(calls, chromosomes), weights_from(tmp_path, text))
    assert_allclose(score, first * np.array([0, 1, 2]) + second * np.array([2, 0, 1]))


def test_a_catalog_score_counts_each_locus_once(tmp_path):
    snps = {"rs999": 50, "rs100": 40, "rs0": 30, "rs340": 20, "rs400": 10}
    rows = (f"Height\t\t\t{snp}-A\t{strength}\t1\tunit increase" for snp, strength in snps.items())
    weights = weights_from(tmp_path, "\n".join([CATALOG.splitlines()[0], *rows]))
    calls = unrelated_calls(np.random.default_rng(3), 30, 500)
    score = polygenic_score(as_genotypes(calls), weights)
    assert_allclose(score, calls[:, 100] + calls[:, 400])
    assert "2: a stronger SNP lies within 250 kb" in score.attrs["notes"][-1]


@pytest.mark.skipif(not shutil.which("plink2"), reason="needs plink2")
def test_score_matches_plink(tmp_path):
    rng = np.random.default_rng(0)
    calls = unrelated_calls(rng, 80, 60)
    calls[rng.random(calls.shape) < 0.05] = np.nan
    bed = write_cohort(tmp_path, as_genotypes(calls), None)["genotypes"]
    rows = (f"rs{snp} {rng.choice(['A', 'G'])} {rng.normal():.4f}\n" for snp in range(10, 70))
    score = polygenic_score(genlace.read_genotypes(bed), weights_from(tmp_path, "".join(rows)))
    command = "plink2 --bfile cohort --score weights.txt cols=scoresums --threads 1 --memory 700"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    assert_allclose(score, pd.read_table(tmp_path / "plink2.sscore")["SCORE1_SUM"], atol=1e-4)
    assert "uses 50 of its 60 SNPs" in score.attrs["notes"][-1]


def test_palindromes_are_trusted_only_while_the_strands_agree():
    ours = variants(("a", "1", 1, "A", "G"), ("b", "1", 2, "A", "T"), ("c", "1", 3, "A", "C"))
    theirs = variants(("a", "", 0, "G", "A"), ("b", "", 0, "T", "A"), ("c", "", 0, "A", "G"))
    assert match_variants(theirs, ours)["sign"].tolist() == [-1, -1, 0]
    theirs.loc[0, ["counted_allele", "other_allele"]] = "T", "C"
    reasons = match_variants(theirs, ours)["reason"].tolist()
    assert reasons == ["", "its strand cannot be told", "its alleles differ"]


def test_positions_of_another_build_match_nothing():
    ours = variants(("a", "1", 10, "A", "G"), ("b", "1", 20, "A", "G"), ("c", "1", 30, "A", "G"))
    theirs = variants(("a", "1", 10, "A", ""), ("b", "1", 20, "A", ""), ("x", "1", 30, "A", ""))
    assert match_variants(theirs, ours)["place"].tolist() == [0, 1, 2]
    assert match_variants(theirs.assign(position=[11, 21, 30]), ours)["place"].tolist() == [
        0,
        1,
        -1,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rs77 A 1\n", "none of its SNPs"),
        ("snp,beta\nrs0,1\n", "no column 'effect_allele'"),
        ("snp,A1,beta\nrs0,A,1\nrs1,A,big\n", "line 3.*not a number"),
    ],
)
def test_unusable_weights_are_refused(tmp_path, text, message):
    with pytest.raises(genlace.InputError, match=message):
        polygenic_score(as_genotypes(np.eye(3)), weights_from(tmp_path, text))


def test_a_score_uses_the_whole_file_and_finds_what_its_snps_cannot(tmp_path):
    rng = np.random.default_rng(1)
    calls, values = unrelated_calls(rng, 150, 200), rng.standard_normal((150, 4))
    values[:, 0] += calls.sum(axis=1) / 14
    genotypes = as_genotypes(calls)
    weights = weights_from(tmp_path, "".join(f"rs{snp} A 1\n" for snp in range(200)))
    scored = add_scores(genotypes.select(snps=slice(50)), {"risk": weights})
    found = genlace.scan(scored, as_table(values, genotypes), fdr=0.001)
    assert found.tables["hits"][["snp", "measure"]].to_numpy().tolist() == [["risk", "m0"]]
    assert (found.headline["n_tests"], len(found.tables["scores"])) == (200, 4)
    listed = found.tables["subjects"]["score_risk"]
    assert np.corrcoef(listed, calls.sum(axis=1))[0, 1] == pytest.approx(1)


def test_network_averages_weigh_measures_alike():
    brain = pd.DataFrame({"a": [1, 2, 3.0], "b": [300, 200, 100.0], "c": [1, np.nan, 3], "d": 0})
    averages = average_networks(brain, pd.Series({"a": "one", "b": "one", "c": "two", "d": ""}))
    assert_allclose(averages, [[0, -(0.5**0.5)], [0, np.nan], [0, 0.5**0.5]])
    with pytest.raises(genlace.InputError, match="--atlas or --labels"):
        average_networks(brain, pd.Series(dtype=str))


def test_a_trait_and_a_p_value_choose_the_rows_of_a_catalog_score(tmp_path):
    (tmp_path / "catalog.tsv").write_text(CATALOG + '"Weight\t1\t4000\trs3-A\t99\t5\t[NR]\n')
    (tmp_path / "pgs.txt").write_text(PGS)
    genotypes = as_genotypes(unrelated_calls(np.random.default_rng(2), 30, 5))
    files = write_cohort(tmp_path, genotypes, None) | {"out": tmp_path / "out"}

    def scores(*names):
        choices = {"score": [tmp_path / name for name in names], "trait": "height"}
        settings = ScanSettings.from_options(files | choices | {"catalog_p": 1e-20})
        return apply_scores(read_cohort_files(settings), settings, Annotator())[0].genotypes

    score = scores("catalog.tsv", "pgs.txt").to_frame()["catalog"]
    assert np.corrcoef(score, genotypes.read()[:, 0])[0, 1] == pytest.approx(1)
    with pytest.raises(genlace.InputError, match=r"pgs\.txt: --trait and --catalog-p choose"):
        scores("pgs.txt")
