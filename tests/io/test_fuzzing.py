"""Whatever a file holds, our own parsers give a result or an InputError."""

import contextlib
import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from genlace import Genotypes, InputError, read_genotypes, read_table
from genlace.io.genes import read_gene_sets, read_genes
from genlace.io.lists import read_gene_list, read_snps
from genlace.io.tables import read_sheet
from genlace.prepare.selection import select_snps

PIECES = [
    *(bytes([byte]) for byte in b',;\t |"\n\r#0129.-:/_A\0\xe9\xff'),
    *(word.encode() for word in ("", "NA", "1e999", "9" * 30, "\ufeff", "é", "\n\n", "IID", "-9")),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 400), st.sampled_from([0, 0, 1, 1, 2, 9, 400]), st.sampled_from(PIECES)
    ),
    min_size=1,
    max_size=5,
)
VCF = (
    "##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b\n"
    "1 5 . A G,T . . . GT 0/1 2|2\nX 9 r C T . . . GT:DS 0/1:0.9 1:.\n"
)
BED = {
    "a.bed": "l\x1b\x01\x0b\x02",
    "a.bim": "1 r 0 5 A G\nX s 0 9 C T\n",
    "a.fam": "f a 0 0 1 -9\nf b 0 0 2 -9\n",
}


def genotypes(path):
    return read_genotypes(path).to_frame()


def genotypes_beside(path):
    return genotypes(path.with_suffix(".bed"))


def catalog(path):
    return read_snps(path, trait="t", p_value=0.1)


SAMPLES = {
    "a.csv": (read_table, 'id,a,b,site\ns1,1.5,"2,5",x\ns2,NA,3,y\ns3,4,-9,x\n'),
    "a.pheno": (read_table, "FID IID a visit\nf 1 1,5 v1\nf 2 -9 v1\n"),
    "aparc.tsv": (read_table, "lh.aparc.area\ts1\ts2\ninsula\t1\t3\ncuneus\t2\t4\n"),
    "grid.txt": (lambda path: read_sheet(path, header=None).numbers(), "1 2\n3 4.5\n"),
    "calls.csv": (genotypes, "id,rs1_A,1:500_G,rs3_T\na,0,1.5,AT\nb,2,NA,TT\n"),
    "a.raw": (
        genotypes,
        "FID IID PAT MAT SEX PHENOTYPE r_A s_G(/T)\nf a 0 0 1 -9 0 NA\nf b 0 0 1 -9 1.5 2\n",
    ),
    "a.vcf": (genotypes, VCF.replace(" ", "\t")),
    "a.bim": (genotypes_beside, BED["a.bim"]),
    "a.fam": (genotypes_beside, BED["a.fam"]),
    "snps.txt": (read_snps, "SNP\nrs1\nchr1:1000\n"),
    "genes.txt": (read_gene_list, "APOE BDNF\nCOMT\n"),
    "catalog.tsv": (
        catalog,
        "DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tP-VALUE\nt\t1;2\t5;6\trs1; rs2\t1E-9\n",
    ),
    "genes.bed": (read_genes, "chr1\t5\t9\tA\t0\t+\nchrX\t5\t9\tB\t0\t-\n"),
    "a.gtf": (read_genes, '1\tx\tgene\t5\t9\t.\t+\t.\tgene_name "A";\n'),
    "a.gmt": (read_gene_sets, "a\tb\tC\tD\ne\t\tF\n"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=EDITS)
def test_a_damaged_file_gives_a_result_or_an_input_error(folder, name, edits):
    read, sample = SAMPLES[name]
    content = bytearray(sample.encode())
    for place, length, piece in edits:
        place %= len(content) + 1
        content[place : place + length] = piece
    for other, text in BED.items():
        (folder / other).write_text(text)
    (folder / name).write_bytes(content)
    with contextlib.suppress(InputError):
        assert len(read(folder / name)) > 0 or read in (genotypes, catalog, read_gene_sets)


@given(st.text("12X:-.,kMbchr ", max_size=12))
def test_any_region_gives_snps_or_an_input_error(region):
    variants = pd.DataFrame({"chromosome": ["1", "X"], "position": [12, 21]})
    with contextlib.suppress(InputError):
        chosen = select_snps(Genotypes.from_frame(pd.DataFrame([[0, 1]]), variants), region=region)
        assert chosen.shape[1] == 1


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(
            st.lists(
                st.integers(-(10**7), 10**7).map(lambda n: n / 1000 + 1 / 16) | st.just(np.nan),
                min_size=width,
                max_size=width,
            ),
            min_size=1,
            max_size=6,
        )
    ),
    st.sampled_from(",;\t |"),
    st.sampled_from(".,"),
    st.sampled_from(["", "NA"]),
    st.sampled_from(["", "A title\n", "Exported 2024-01-05, by hand\n\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_a_table_in_any_dialect_is_read_exactly(folder, rows, delimiter, mark, gap, title, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerow(["subject", *(f"region{number}" for number in range(len(rows[0])))])
    gap = "NA" if delimiter == " " else gap
    for number, row in enumerate(rows):
        writer.writerow(
            [f"s{number}", *(gap if np.isnan(v) else repr(v).replace(".", mark) for v in row)]
        )
    (folder / "dialect.txt").write_text(("" if delimiter == " " else title) + text.getvalue())
    assert_array_equal(read_table(folder / "dialect.txt"), rows)
