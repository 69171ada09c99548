import numpy as np
import pandas as pd
import pytest

from genlace import Genotypes, InputError, read_genotypes, read_table
from genlace.io.genotypes import write_plink
from genlace.prepare.arguments import label_inputs
from genlace.results.provenance import describe_inputs
from genlace.results.record import write_record
from genlace.workflows.inputs import input_paths, read_cohort_files
from genlace.workflows.settings.cohort import CohortFiles

STUDY = "id,age,site,a,remarks\ns1,30,01,0.5,fine\ns2,41,02,0.7,moved twice\n"


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = pd.DataFrame(np.eye(2), ["s1", "s2"], ["rs1", "rs2"])
    write_plink(
        Genotypes.from_frame(calls, pd.DataFrame({"chromosome": "1", "position": [5, 50]})), "g"
    )
    (tmp_path / "study.csv").write_text(STUDY)
    return lambda **options: CohortFiles.from_options({"genotypes": "g", **options})


def test_one_sheet_may_hold_measures_and_covariates(settings):
    both = {"brain": "study.csv", "covariates": "study.csv"}
    inputs = read_cohort_files(settings(**both, adjust="Age", site="site"))
    assert list(inputs.brain.columns) == ["a"]
    assert inputs.brain.attrs["notes"] == [
        "Not taken as measures from study.csv: age, site, remarks."
    ]
    assert inputs.covariates[["age", "site"]].to_numpy().tolist() == [[30, "01"], [41, "02"]]
    with pytest.raises(InputError, match="Name its covariates with --adjust"):
        read_cohort_files(settings(**both))


def test_a_fault_matters_only_in_a_covariate_that_is_used(settings, tmp_path):
    (tmp_path / "study.csv").write_text(STUDY.replace("41", "89+"))
    assert list(
        read_cohort_files(settings(covariates="study.csv", adjust="a")).covariates["a"]
    ) == [0.5, 0.7]
    with pytest.raises(InputError, match="line 3, column 'age'"):
        read_cohort_files(settings(covariates="study.csv"))


def test_the_output_of_extract_gives_voxels_with_their_regions(settings, tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/voxels.tsv").write_text("subject\tA@1\tA@2\tB@1\ns1\t1\t2\t3\n")
    assert list(read_cohort_files(settings(brain="maps")).brain_groups) == ["A", "A", "B"]
    assert sorted(map(str, input_paths(settings(brain="maps", covariates="study.csv")))) == [
        *("g.bed", "g.bim", "g.fam", "maps/voxels.tsv", "study.csv")
    ]


def test_genes_choose_snps_unless_their_build_is_another(settings, tmp_path):
    (tmp_path / "hg19.bed").write_text("chr1\t40\t60\tA\n")
    (tmp_path / "keep.txt").write_text("A\n")
    options = {"genes": "hg19.bed", "keep_genes": "keep.txt"}
    genotypes = read_cohort_files(settings(**options)).genotypes
    assert list(genotypes.variants["id"]) == ["rs2"]
    assert "taken to be on GRCh37" in genotypes.notes[0]
    with pytest.raises(InputError, match="the SNPs are on GRCh38"):
        read_cohort_files(settings(**options, build="GRCh38"))


def test_python_leaves_out_the_words_and_dates_that_the_command_does(settings, tmp_path):
    (tmp_path / "study.csv").write_text("id,a,seen,note\ns1,1,31.01.2024,ok\ns2,2,01.02.2024,\n")
    command = read_cohort_files(settings(brain="study.csv")).brain
    python = label_inputs(read_genotypes("g"), read_table("study.csv"), None).brain
    assert list(command) == list(python) == ["a"]
    assert command.attrs["notes"] == python.attrs["notes"] != []


def test_hits_are_not_tested_again_in_the_files_that_gave_them(settings, tmp_path):
    (scan := tmp_path / "scan").mkdir()
    (scan / "hits.tsv").write_text("snp\tmeasure\nrs2\ta\n")
    write_record(scan, {"inputs": describe_inputs([tmp_path / "g.bed", tmp_path / "study.csv"])})
    with pytest.raises(InputError, match="found with the same genotypes and measures"):
        read_cohort_files(settings(brain="study.csv", snps="scan/hits.tsv"))
    (tmp_path / "other.csv").write_text("id,b\ns1,1\ns2,2\n")
    assert (
        read_cohort_files(settings(brain="other.csv", snps="scan/hits.tsv")).genotypes.shape[1] == 1
    )
