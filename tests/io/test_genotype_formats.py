"""Every genotype format against PLINK 2, bcftools and hand-counted calls."""

import gzip
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import genlace
from genlace import InputError, read_genotypes
from genlace.io.genotypes import write_plink
from genlace.numerics.calls import tally
from genlace.prepare.alignment import align
from genlace.prepare.cohort import prepare_cohort

NAN = np.nan
LIBRARIES = {"pgen": "pgenlib", "vcf": "cyvcf2", "bcf": "cyvcf2", "bgen": "bgen"}
EXPORTS = {
    "plink1.bed": ["--make-bed"],
    "plink2.pgen": ["--make-pgen"],
    "packed.pgen": ["--make-pgen", "vzs"],
    "plain.vcf": ["--export", "vcf"],
    "blocked.vcf.gz": ["--export", "vcf", "bgz"],
    "dosage.vcf": ["--export", "vcf", "vcf-dosage=DS"],
    "old.bgen": ["--export", "bgen-1.1"],
    "zlib.bgen": ["--export", "bgen-1.2", "ref-first"],
    "zstd.bgen": ["--export", "bgen-1.3", "bits=8"],
    "export.raw": ["--export", "A"],
    "both.raw": ["--export", "AD", "include-alt"],
}
FORMATS = [*EXPORTS, "gzipped.vcf.gz", "binary.bcf", "unpacked.bcf", "table.csv"]


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    subprocess.run([program, *map(str, arguments)], check=True, capture_output=True)


def plink2(*arguments):
    run("plink2", "--threads", 1, "--memory", 640, *arguments)


def read(path):
    for suffix in path.suffixes:
        pytest.importorskip(LIBRARIES.get(suffix[1:], "numpy"))
    return read_genotypes(path)


def counts_of(genotypes, alleles):
    """Copies of ``alleles``, whichever allele the file counts."""
    values = genotypes.read()
    return np.where(genotypes.variants["counted_allele"] == alleles, values, 2 - values)


def write_vcf(path, *records, header=""):
    subjects = "\t".join(f"s{number}" for number in range(len(records[0].split()) - 6))
    lines = [
        "\t".join([*fields[:5], ".", ".", ".", *fields[5:]]) for fields in map(str.split, records)
    ]
    columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
    path.write_text(
        f"##fileformat=VCFv4.2\n{header}{columns}\t{subjects}\n" + "\n".join(lines) + "\n"
    )
    return path


@pytest.fixture(scope="module")
def cohort():
    rng = np.random.default_rng(5)
    calls = rng.binomial(2, rng.uniform(0.2, 0.8, 300), (151, 300)).astype(float)
    brain = pd.DataFrame(rng.normal(size=(151, 4)), [f"{n:03}" for n in range(151)], list("abcd"))
    brain[["a", "b"]] += calls[:, [3, 200]] * [1.2, -1.2]
    calls[rng.random(calls.shape) < 0.02] = NAN
    variants = pd.DataFrame(
        {
            "id": [f"rs{number}" for number in range(300)],
            "chromosome": np.repeat(["1", "2", "10"], 100),
            "position": np.arange(1, 301) * 100_000,
            "counted_allele": "G",
            "other_allele": "A",
        }
    )
    frame = pd.DataFrame(calls, brain.index, variants["id"])
    return genlace.Genotypes.from_frame(frame, variants), brain


@pytest.fixture(scope="module")
def exported(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    write_plink(cohort[0], folder / "source")
    for name, flags in EXPORTS.items():
        plink2("--bfile", folder / "source", *flags, "--out", folder / name.partition(".")[0])
    (folder / "gzipped.vcf.gz").write_bytes(gzip.compress((folder / "plain.vcf").read_bytes()))
    run("bcftools", "view", folder / "plain.vcf", "-Ob", "-o", folder / "binary.bcf")
    run("bcftools", "view", folder / "plain.vcf", "-Ou", "-o", folder / "unpacked")
    (folder / "unpacked").rename(folder / "unpacked.bcf")
    cohort[0].to_frame().add_suffix("_G").to_csv(folder / "table.csv")
    return folder


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_counts_of_a_named_allele(cohort, exported, name):
    """limix/pandas-plink#28: minor homozygotes came back as 0."""
    original, found = align(cohort[0], read(exported / name))
    assert found.shape == cohort[0].shape
    assert found.variants["id"].equals(original.variants["id"])
    assert set(found.variants["counted_allele"]) <= {"A", "G"}
    assert_allclose(counts_of(found, "G"), original.read(), atol=1e-4)


@pytest.mark.parametrize("name", FORMATS)
def test_blocks_come_in_the_order_asked_after_pickling_and_on_threads(exported, name):
    genotypes, rng = read(exported / name), np.random.default_rng(0)
    whole, rows = genotypes.read(), rng.permutation(151)[:40]
    copy = pickle.loads(pickle.dumps(genotypes)).select(subjects=rows)
    blocks = [rng.integers(300, size=size) for size in (0, 1, 9, 60, 60, 300)]
    with ThreadPoolExecutor(3) as pool:
        for block, values in zip(blocks, pool.map(copy.read, blocks), strict=True):
            assert_array_equal(values, whole[np.ix_(rows, block)])
            assert values.dtype == np.float32
            assert values.flags.f_contiguous
            assert values.flags.writeable


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_links_and_signs(cohort, exported, name):
    edges = genlace.LatentGraph().fit(read(exported / name), cohort[1]).edges_
    links = edges[edges["kind"] == "snp-brain"].sort_values("target")
    signs = np.sign(links["partial_correlation"]) * np.where(links["counted_allele"] == "G", 1, -1)
    assert list(zip(links["source"], links["target"], signs, strict=True)) == [
        ("rs3", "a", 1),
        ("rs200", "b", -1),
    ]


def test_a_raw_takes_positions_from_the_bim_beside_it(cohort, exported, tmp_path):
    shutil.copy(exported / "export.raw", tmp_path)
    shutil.copy(exported / "plink1.bim", tmp_path / "export.bim")
    assert read(tmp_path / "export.raw").variants["position"].equals(cohort[0].variants["position"])


def test_a_bed_and_its_exported_vcf_count_the_same_allele(exported):
    """sgkit-dev/bio2zarr#391: the first allele of the .bim became REF."""
    bed, vcf = read(exported / "plink1.bed"), read(exported / "plain.vcf")
    assert bed.variants.equals(vcf.variants)
    assert_array_equal(bed.read(), vcf.read())


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "table.csv"])
def test_a_truncated_file_is_refused_by_name(exported, tmp_path, name):
    read(exported / name)
    for path in exported.glob(f"{name.partition('.')[0]}.*"):
        shutil.copy(path, tmp_path)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(InputError, match=name):
        read_genotypes(tmp_path / name).read()


@pytest.mark.parametrize(
    ("name", "extra"), [("a.pgen", "pgen"), ("a.bcf", "vcf"), ("a.bgen", "bgen")]
)
def test_a_missing_extra_gets_its_install_command(tmp_path, monkeypatch, name, extra):
    monkeypatch.setitem(sys.modules, LIBRARIES[extra], None)
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=rf"pip install 'genlace\[{extra}\]'"):
        read_genotypes(tmp_path / name)


def test_files_split_by_chromosome_join_by_subject(cohort, tmp_path):
    genotypes = cohort[0]
    for number, chromosome in enumerate(["1", "2", "10"]):
        order = np.random.default_rng(number).permutation(151)
        snps = (genotypes.variants["chromosome"] == chromosome).to_numpy()
        part = genotypes.select(subjects=order[order >= number], snps=snps)
        write_plink(part, tmp_path / f"chr{chromosome}")
    for name in ("chr1.log", "chr1.bed.md5", "chr2.info.gz"):
        (tmp_path / name).touch()
    joined = read_genotypes(tmp_path / "chr*")
    assert joined.to_frame().sort_index().equals(genotypes.to_frame().iloc[2:])
    assert "the 149 in every genotype file" in joined.notes[0]


@pytest.mark.parametrize(
    ("name", "fix"), [("a.vcf.zst", "Unpack"), ("a.bed.gz", "Unpack"), ("a.traw", "fileset")]
)
def test_an_unread_format_is_refused_with_the_way_forward(tmp_path, name, fix):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"{name}: .*{fix}"):
        read_genotypes(tmp_path / name)


def test_batches_of_other_subjects_are_not_taken_for_chromosomes(cohort, tmp_path):
    write_plink(cohort[0].select(subjects=slice(80)), tmp_path / "a")
    write_plink(cohort[0].select(subjects=slice(80, None)), tmp_path / "b")
    with pytest.raises(InputError, match="merge batches"):
        read_genotypes([tmp_path / "a", tmp_path / "b.bim"])


def test_a_fam_that_lost_a_line_is_refused(cohort, tmp_path):
    write_plink(cohort[0], tmp_path / "a")
    fam = tmp_path / "a.fam"
    fam.write_text(fam.read_text().partition("\n")[2])
    with pytest.raises(InputError, match="wrong people"):
        read_genotypes(tmp_path / "a")


def test_iids_that_repeat_between_families_take_their_fid(cohort, tmp_path):
    write_plink(cohort[0].select(subjects=slice(4)), tmp_path / "a")
    (tmp_path / "a.fam").write_text("f 1 0 0 0 -9\nf 2 0 0 0 -9\ng 1 0 0 0 -9\ng 2 0 0 0 -9\n")
    assert list(read_genotypes(tmp_path / "a").subjects) == ["f_1", "f_2", "g_1", "g_2"]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        pytest.param("1 5 a A G GT 0/0 0/1 1/1 ./.", [[0, 1, 2, NAN]], id="brentp/cyvcf2#315"),
        pytest.param("1 5 a A G GT ./. 1/. 0|1 0/0", [[NAN, NAN, 1, 0]], id="brentp/cyvcf2#236"),
        ("1 5 a A G GT ./1 0/. 1|0 1|1", [[NAN, NAN, 1, 2]]),
        pytest.param("X 5 a A G GT 0/1 0 1 .", [[1, 0, 2, NAN]], id="brentp/cyvcf2#227"),
        ("Y 5 a A G GT 1 0 1 .", [[2, 0, 2, NAN]]),
        pytest.param(
            "1 5 a A G,T GT 0 2 1/2 2/2", [[0, 0, 1, 0], [0, 2, 1, 2]], id="brentp/cyvcf2#204"
        ),
        ("1 5 a A G GT 0/0/1 0/1 1/1/1 0/./1", [[NAN, 1, NAN, NAN]]),
        ("1 5 a A . GT 0/0 0/0 ./. 0/0", [[0, 0, NAN, 0]]),
        ("1 5 a A G GT:DS ./.:0.3 1/1 0/1:. ./.:.", [[0.3, 2, 1, NAN]]),
        ("1 5 a A G DS 0.3 1.6 . 2", [[0.3, 1.6, NAN, 2]]),
        ("X 5 a A G GT:DS 0/1:0.9 1:0.9 0:0.1 1", [[0.9, 1.8, 0.2, 2]]),
        ("X 5 a A G GT:DS 0/1:0.9 1:1.9 0:0.1 1", [[0.9, 1.9, 0.1, 2]]),
        ("1 5 a A G,T GT:DS 0/1:0.9,0 0/2:0,1.1 0/0 1/2:1,1", [[0.9, 0, 0, 1], [0, 1.1, 0, 1]]),
    ],
)
def test_vcf_calls_are_counted_by_allele(tmp_path, record, expected):
    assert_allclose(read(write_vcf(tmp_path / "a.vcf", record)).read().T, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("1 6 b A G GT 0/0", "line 4: it has 10 fields"),
        ("1 x b A G GT 0/0 0/1", "line 4: the position"),
        ("1 6 b A G GT 0/0 A/G", "record 2: its calls cannot be read"),
        ("2 6 b A G GT 0/0 A/G", "record 2: its calls cannot be read"),
        ("1 6 b A G DS 0.5 -9", "record 2: .*a dosage is outside"),
        ("1 6 b A G DS:GT 0.1 1", "line 4: GT is not the first"),
        ("1 6 b A G DP 10 12", "record 2: .*neither GT"),
    ],
)
def test_a_bad_vcf_record_is_named(tmp_path, record, cause):
    with pytest.raises(InputError, match=cause):
        read(write_vcf(tmp_path / "a.vcf", "1 5 a A G GT 0/0 0/1", record)).read()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("x.bed", ["--make-bed"]),
        ("x.pgen", ["--make-pgen"]),
        ("x.vcf", ["--export", "vcf", "vcf-dosage=DS-force"]),
        ("x.bgen", ["--export", "bgen-1.2"]),
        ("x.raw", ["--export", "A"]),
    ],
)
def test_a_male_carrier_on_x_counts_two_in_every_format(tmp_path, name, flags):
    """brentp/cyvcf2#227: a haploid call between diploid ones was left out."""
    source = write_vcf(tmp_path / "source.vcf", "X 50000000 a A G GT 0/1 0 1 .")
    (tmp_path / "sex.psam").write_text("#IID\tSEX\ns0\t2\ns1\t1\ns2\t1\ns3\t1\n")
    plink2("--vcf", source, "--psam", tmp_path / "sex.psam", *flags, "--out", tmp_path / "x")
    assert_array_equal(counts_of(read(tmp_path / name), "G").ravel(), [1, 0, 2, NAN])


def test_a_vcf_may_end_with_blank_lines_but_not_hold_them(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", "1 5 a A G GT 0/0 0|1", "1 6 b A G GT 1/1 0/1")
    text = path.read_text()
    path.write_text(text + "\n\n", newline="\r\n")
    assert_array_equal(read(path).read(), [[0, 2], [1, 1]])
    path.write_text(text.replace("\n1\t6", "\n\n1\t6"))
    with pytest.raises(InputError, match="line 4"):
        read(path)


def test_multiallelic_sites_agree_between_vcf_and_pgen(tmp_path):
    records = "1 5 a A G,T GT 0/1 2/2 1/2 ./.", "1 9 . C T GT 0/0 0/1 1/1 0/0"
    vcf = read(write_vcf(tmp_path / "a.vcf", *records))
    plink2("--vcf", tmp_path / "a.vcf", "--make-pgen", "--out", tmp_path / "a")
    assert list(vcf.variants["id"]) == ["a_G", "a_T", "1:9:C:T"]
    assert read(tmp_path / "a.pgen").to_frame().equals(vcf.to_frame())


def test_a_table_of_letters_counts_a_named_allele(tmp_path):
    (tmp_path / "a.csv").write_text("id,rs1,rs2\na,AA,C/C\nb,GA,C/T\nc,GG,00\n")
    genotypes = read_genotypes(tmp_path / "a.csv")
    assert list(genotypes.variants["counted_allele"]) == ["G", "T"]
    assert_array_equal(genotypes.read(), [[0, 0], [1, 1], [2, NAN]])


@pytest.mark.parametrize(
    ("record", "counted", "frequency"),
    [
        ("G A GT" + " 1/1" * 9 + " 0/0" * 21, "A", 0.3),
        ("A G GT" + " 0/0" * 9 + " 1/1" * 21, "G", 0.7),
    ],
)
def test_allele_frequency_is_that_of_the_counted_allele(tmp_path, record, counted, frequency):
    """sgkit-dev/sgkit#947: an allele with frequency 0.3 was listed with 0.7."""
    genotypes = read(write_vcf(tmp_path / "a.vcf", f"1 5 a {record}"))
    snp = prepare_cohort(genotypes, None).features.iloc[0]
    assert (snp["counted_allele"], snp["allele_frequency"]) == (counted, pytest.approx(frequency))


@pytest.mark.parametrize("name", ["a.vcf", "a.bcf", "a.pgen"])
def test_a_site_that_failed_its_filter_is_read_but_not_analysed(tmp_path, name):
    records = (f"1 {n} rs{n} A G GT" + " 0/0 0/1 1/1" * 8 for n in (1, 2, 3, 4))
    header = '##contig=<ID=1>\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    header += '##FILTER=<ID=q10,Description="">\n##FILTER=<ID=GENOTYPED,Description="">\n'
    path = write_vcf(tmp_path / "a.vcf", *records, header=header)
    text = path.read_text()
    for flag in ("PASS", "q10", "GENOTYPED"):
        text = text.replace("\t.\t.\t.\t", f"\t.\t{flag}\t.\t", 1)
    path.write_text(text)
    run("bcftools", "view", path, "-Ob", "-o", tmp_path / "a.bcf")
    plink2("--vcf", path, "--make-pgen", "--out", tmp_path / "a")
    reasons = prepare_cohort(read(tmp_path / name), None).features["reason"]
    assert list(reasons) == ["", "did not pass FILTER in the genotype file", "", ""]


def test_half_calls_lower_the_reported_call_rate(tmp_path):
    """brentp/cyvcf2#236: the tally of missing calls was always 0."""
    genotypes = read(write_vcf(tmp_path / "a.vcf", "1 5 a A G GT ./. 1/. 0/1 0/0"))
    assert tally(genotypes.read()).called.tolist() == [2]


def test_samples_that_plink_refuses_are_read_or_refused_by_name(shared_data):
    folder = shared_data / "format_samples" / "hts-specs"
    odd = read(folder / "passed_body_alt.vcf")
    symbolic = (odd.variants["position"] == 4389).to_numpy()
    assert list(odd.variants["counted_allele"][symbolic]) == ["TC", "<*>", "<*>", "<DEL>"]
    assert_array_equal(odd.read(symbolic), [[1, 0, 0, 0], [0, 0, 1, 0]])
    with pytest.raises(InputError, match=r"000.vcf, line 49: '<1>' is no chromosome's name"):
        read(folder / "complexfile_passed_000.vcf")


def test_bgen_of_mixed_ploidy_and_many_alleles_equals_its_vcf(shared_data):
    folder = shared_data / "format_samples" / "bgen"
    assert_allclose(
        read(folder / "complex.bgen").read(), read(folder / "complex.vcf").read(), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("regenie/example.bed", ["--bfile"]),
        ("sgkit/plink_sim_10s_100v_10pmiss.bed", ["--bfile"]),
        ("regenie/example.pgen", ["--pfile"]),
        ("derived/dosage.pgen", ["--pfile"]),
        ("regenie/example.bgen", ["--bgen", "ref-first"]),
        ("bgen/example.8bits.bgen", ["--bgen", "ref-first"]),
        ("bgen/haplotypes.bgen", ["--bgen", "ref-first"]),
        ("derived/dosage.vcf.gz", ["--vcf", "dosage=DS"]),
        ("derived/dosage.bcf", ["--bcf", "dosage=DS"]),
        ("bgen/complex.vcf", ["--vcf"]),
        ("hts-specs/passed_ploidy_000.vcf", ["--vcf"]),
        ("hts-specs/passed_ploidy_001.vcf", ["--vcf"]),
        ("hts-specs/simple.vcf", ["--vcf"]),
        ("cyvcf2/test-genotypes.vcf", ["--vcf"]),
        ("cyvcf2/test-hemi.vcf", ["--vcf"]),
        ("cyvcf2/multi-contig.bcf", ["--bcf"]),
        ("cyvcf2/test.snpeff.bcf", ["--bcf"]),
        ("sgkit/sample.vcf.gz", ["--vcf"]),
    ],
)
def test_frequencies_and_missing_rates_equal_plinks(shared_data, tmp_path, name, flags):
    path, out = shared_data / "format_samples" / name, tmp_path / "out"
    values = read(path).to_frame()
    source = [flags[0], path.with_suffix("") if "file" in flags[0] else path, *flags[1:]]
    source += ["--vcf-half-call", "missing"] if "cf" in flags[0] else []
    report = ["--freq", "--missing", "vcols=fmissdosage", "--nonfounders", "--allow-extra-chr"]
    plink2(*source, *report, "--out", out)
    frequencies = pd.read_csv(f"{out}.afreq", sep="\t", dtype=str, na_filter=False)[
        "ALT_FREQS"
    ].str.split(",")
    missing = pd.read_csv(f"{out}.vmiss", sep="\t").iloc[:, -1].repeat(frequencies.str.len())
    assert_allclose(values.mean() / 2, frequencies.explode().astype(float), atol=1e-4)
    assert_allclose(values.isna().mean(), missing, atol=1e-5)


@pytest.mark.parametrize(
    ("raw", "other"),
    [("dosage", "derived/dosage.pgen"), ("plink_sim_10s_100v_10pmiss", "sgkit/{}.bed")],
)
def test_raw_samples_equal_the_files_that_they_came_from(shared_data, raw, other):
    folder = shared_data / "format_samples"
    source = read(folder / other.format(raw))
    found = counts_of(read(folder / f"derived/{raw}.raw"), source.variants["counted_allele"])
    assert_allclose(found, source.read(), atol=1e-4)
