import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genlace import Genotypes, InputError, read_genotypes
from genlace.io.genes import read_genes
from genlace.io.lists import read_gene_list, read_snps
from genlace.prepare.genes import name_genes
from genlace.prepare.selection import select_snps

GENES = pd.DataFrame({"gene": ["A", "B"], "chromosome": ["chr1", "23"], "start": 1000, "end": 2000})
CATALOG = (
    "STUDY\tDISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tP-VALUE\n"
    '"An open quote\tSchizophrenia\t1\t1000\trs1\t1E-400\n'
    "b\tSchizophrenia (response)\t1\t2000\trs2\t3E-1255\n"
    'c"\tSchizophrenia\t1\t5\trs3; rs8\t5E-8\n'
    "d\tSchizophrenia\t23 x 2\t1500 x 7\trs5 x rs9\t2E-6\n"
    "e\tHeight\t1\t2001\trs3\t1E-20\n"
)


def panel(ids=("rs1", "rs2", "rs3", "rs4_G", "rs4_T", "rs5"), **columns):
    variants = {
        "id": ids,
        "chromosome": list("11122X"),
        "position": [1000, 2000, 2001, 900, 900, 1500],
    }
    return Genotypes.from_frame(pd.DataFrame(np.zeros((1, 6))), pd.DataFrame(variants | columns))


def chosen(genotypes=None, **choices):
    return " ".join(select_snps(genotypes or panel(), **choices).variants["id"])


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "list.txt").write_text(content)
        return tmp_path / "list.txt"

    return write


@pytest.mark.parametrize(
    "content",
    [
        "rs1\nrs5\n",
        "SNP,why\nrs1 (APOE),x\nrs5; rs1,y\n",
        "RS1\n\n rs5 \nRS1",
        "rs1, rs5",
        "rs1 rs5\n",
        "rs1,\nrs5,\n",
        "SNP\nrs1\nrs5\n",
        "My SNPs\n# two of them\nrs1\nrs5\n",
        "gene;rsID;p\nA;rs1;0,1\nB;rs5;0,2\n",
        '"","x"\n"1","rs1"\n"2","rs5"\n',
        "1 rs1 0 1000 A G\n23 rs5 0 1500 C T\n",
        "chr1:1000\n23:1500:A:G\n",
        "CHR,BP,P\n1,1000,0.1\nX,1500,0.2\n",
        "SNP,cases\nrs1,4\nrs5,5\nTotal,9\n",
    ],
)
def test_a_list_in_any_layout_keeps_its_snps(save, content):
    selection = select_snps(panel(), snps=read_snps(save(content)))
    assert list(selection.variants["id"]) == ["rs1", "rs5"]
    assert selection.notes == ("2 of the 2 SNPs in list.txt are in the genotypes.",)


def test_a_site_keeps_all_its_alleles_and_absent_snps_are_named():
    selection = select_snps(panel(), snps=["rs4", "rs40"])
    assert list(selection.variants["id"]) == ["rs4_G", "rs4_T"]
    assert "Not found: rs40." in selection.notes[0]
    assert selection.with_all_snps().shape == (1, 6)


def test_the_catalog_ranks_p_values_too_small_for_a_float(save):
    """opentargets/issues#434: hits with p below 1e-1000 were scored 0."""
    snps = read_snps(save(CATALOG), trait="schizophrenia", p_value=5e-8)
    assert list(snps["id"]) == ["rs2", "rs1", "rs3", "rs8"]
    assert list(snps["neg_log10_p"][:2]) == pytest.approx([1255 - np.log10(3), 400])
    assert list(snps["position"]) == [2000, 1000, 0, 0]


def test_catalog_positions_are_used_only_on_their_own_build(save):
    snps, unnamed = read_snps(save(CATALOG), trait="schizo"), panel(ids=list("abcdef"))
    with pytest.raises(InputError, match="add --build GRCh38"):
        select_snps(unnamed, snps=snps)
    unnamed.file_variants.attrs["build"] = "GRCh37"
    with pytest.raises(InputError, match="the genotypes are on GRCh37"):
        select_snps(unnamed, snps=snps)
    unnamed.file_variants.attrs["build"] = "GRCh38"
    assert chosen(unnamed, snps=snps) == "a b f"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CATALOG, {"trait": "hight"}, "The nearest are Height"),
        (CATALOG, {"trait": "height", "p_value": 1e-30}, "Raise --catalog-p"),
        ("rs1\n", {"trait": "height"}, "no column DISEASE/TRAIT"),
    ],
)
def test_a_choice_that_the_file_cannot_meet_is_refused(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_snps(save(content), **options)


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("1:1000-2000", "rs1 rs2"),
        ("chr1:1,001-2,001", "rs2 rs3"),
        ("1:1-2kb", "rs1 rs2"),
        ("1:2000", "rs2"),
        (["23", "2:0-0.5Mb"], "rs4_G rs4_T rs5"),
    ],
)
def test_regions_include_both_ends(region, expected):
    assert chosen(region=region) == expected


def test_genes_keep_their_snps_with_flanks_and_conditions_combine(save):
    names = read_gene_list(save("Gene\na\nB\n"))
    assert chosen(keep_genes=names, genes=GENES) == "rs1 rs2 rs5"
    assert chosen(keep_genes=names, genes=GENES, flank=1, region="1") == "rs1 rs2 rs3"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"region": "1-5"}, "CHR:FROM-TO"),
        ({"region": "1:9-5"}, "ends before"),
        ({"region": "7"}, "It has 1, 2, X"),
        ({"region": "1:5-9"}, "from 1,000 to 2,001"),
        ({"snps": ["rs99"]}, "none of its SNPs"),
        ({"snps": ["rs1"], "region": "2"}, "no SNP meets all"),
        ({"keep_genes": ["A"]}, "Add --genes"),
        ({"keep_genes": ["Z"], "genes": GENES}, "none of its genes"),
    ],
)
def test_an_empty_choice_says_why(choices, message):
    with pytest.raises(InputError, match=message):
        chosen(**choices)


def test_chromosomes_spelled_beyond_recognition_are_refused():
    with pytest.raises(InputError, match="Spell them the same way"):
        name_genes(panel().variants, GENES.assign(chromosome="CM000663.2"))


@pytest.mark.parametrize(
    "snp", [("rs429358", "19", 45_411_941), ("past the end of GRCh38", "22", 51_000_000)]
)
def test_grch37_snps_are_not_mapped_to_grch38_genes(snp):
    variants = pd.DataFrame([snp], columns=["id", "chromosome", "position"])
    genes = pd.DataFrame(
        {"gene": "A", "chromosome": ["17", snp[1]], "start": 1, "end": [83_000_000, 9]}
    )
    with pytest.raises(InputError, match=r"on genome build GRCh38.*, but the SNPs are on GRCh37"):
        name_genes(variants, genes)


def test_snps_of_an_older_build_are_not_mapped():
    variants = pd.DataFrame({"chromosome": ["19", "21"], "position": [63_700_000, 46_900_000]})
    genes = GENES.assign(chromosome="19")
    genes.attrs["build"] = "GRCh37"
    with pytest.raises(InputError, match="the SNPs are on another"):
        name_genes(variants, genes)


@pytest.mark.parametrize("cohort", ["kg_phase1", "geuvadis_chr22"])
def test_real_builds_are_told_from_positions_alone(shared_data, cohort):
    variants = read_genotypes(shared_data / cohort / cohort).variants
    right, wrong = (read_genes(shared_data / f"annotation/genes_grch{n}.bed.gz") for n in (37, 38))
    right.attrs = wrong.attrs = {}
    assert name_genes(variants, right)["genes"].ne("").mean() > 0.3
    with pytest.raises(InputError, match="genome build"):
        name_genes(variants, wrong)


def test_the_real_catalog_is_read(shared_data):
    path = shared_data / "annotation/gwas_catalog_schizophrenia.tsv.gz"
    snps = read_snps(path, trait="Schizophrenia", p_value=5e-8).set_index("id")
    assert snps.loc["rs2007044", "neg_log10_p"] == pytest.approx(-np.log10(3e-18))


@given(
    st.lists(st.tuples(st.sampled_from("12"), st.integers(1, 60)), min_size=1, max_size=8),
    st.lists(st.tuples(st.integers(1, 50), st.integers(0, 30)), min_size=1, max_size=6),
    st.integers(0, 5),
)
def test_genes_of_snps_equal_a_search_of_every_pair(places, spans, flank):
    variants = pd.DataFrame([("1", 25), *places], columns=["chromosome", "position"])
    rows = [(f"g{n}", "1", start, start + length) for n, (start, length) in enumerate(spans)]
    genes = pd.DataFrame(rows, columns=["gene", "chromosome", "start", "end"])
    found = name_genes(variants, genes, flank)
    for snp, named in zip(variants.itertuples(), found.itertuples(), strict=True):
        gaps = {
            gene: max(start - snp.position, snp.position - end, 0)
            for gene, chromosome, start, end in rows
            if chromosome == snp.chromosome
        }
        assert named.genes == ",".join(gene for gene, gap in gaps.items() if gap <= flank)
        if gaps:
            assert gaps[named.nearest_gene] == named.gene_distance == min(gaps.values())
        else:
            assert named.nearest_gene == ""
