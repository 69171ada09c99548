import gzip

import pytest

from genlace import InputError
from genlace.io.genes import read_genes, write_genes
from genlace.io.gmt import read_gene_sets, write_gene_sets

GENE = {"gene": "APOE", "chromosome": "19", "start": 101, "end": 200, "strand": "-"}
FILES = {
    "a.bed": "track name=x\nchr19\t100\t200\tAPOE\t0\t-\n",
    "b.bed": "19 100 200 APOE 0 -\r\n",
    "a.gtf": (
        '#!note\n19\tx\tgene\t101\t200\t.\t-\t.\tgene_id "E1"; gene_name "APOE";\n'
        '19\tx\ttranscript\t101\t150\t.\t-\t.\tgene_id "E1"; gene_name "APOE";\n'
    ),
    "ucsc.gtf": 'chr19\tx\ttranscript\t101\t200\t.\t-\t.\tgene_id "APOE";\n',
    "a.gff3": (
        "##gff-version 3\nNC_000019.10\tx\tgene\t101\t200\t.\t-\t.\tID=gene-1;Name=APOE\n"
        "NC_000019.10\tx\texon\t101\t150\t.\t-\t.\tID=exon-1\n##FASTA\n>19\nACGT\n"
    ),
    "a.csv": "Gene name,Chromosome,Start,End,Strand\nAPOE,19,101,200,-1\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_one_based_inclusive_genes(tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    genes = read_genes(tmp_path / name)
    assert genes.to_dict("records") == [GENE]
    write_genes(genes, tmp_path / "again.bed")
    assert read_genes(tmp_path / "again.bed").equals(genes)


@pytest.mark.parametrize(
    ("content", "message"),
    [("1\t5\t9\n", "line 1: it has 3 of the 4"), ("1\t9\t5\tA\n", "ends before"), ("", "no named")],
)
def test_a_bad_bed_is_refused(tmp_path, content, message):
    (tmp_path / "a.bed").write_text(content)
    with pytest.raises(InputError, match=message):
        read_genes(tmp_path / "a.bed")


def test_gene_sets_may_have_spaces_empty_descriptions_and_repeats(tmp_path):
    (tmp_path / "a.gmt").write_text(
        "Dopamine receptors\t\tDRD1\tDRD2\t\tDRD1\nB\tx\tA,1.0\nB\ty\tC\n"
    )
    sets = read_gene_sets(tmp_path / "a.gmt")
    assert sets == {"Dopamine receptors": ("DRD1", "DRD2"), "B": ("A",), "B (y)": ("C",)}
    write_gene_sets(sets, tmp_path / "b.gmt")
    assert read_gene_sets(tmp_path / "b.gmt") == sets


def test_a_gmt_without_tabs_is_refused(tmp_path):
    (tmp_path / "a.gmt").write_text("name description A B\n")
    with pytest.raises(InputError, match="separated by tabs"):
        read_gene_sets(tmp_path / "a.gmt")


@pytest.mark.parametrize("name", ["a.bed.bgz", "a.gtf.bgz", "a.csv.GZ"])
def test_gzip_is_unpacked_under_any_of_its_names(tmp_path, name):
    text = FILES[name.rpartition(".")[0]].encode()
    (tmp_path / name).write_bytes(gzip.compress(text[:9]) + gzip.compress(text[9:]))
    assert read_genes(tmp_path / name).to_dict("records") == [GENE]
