"""Damage a small file of each format at random. Each must give a result or an InputError."""

import logging
import resource
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

import nibabel
import numpy as np
import pandas as pd

from genlace import InputError, read_genotypes, read_images, read_table
from genlace.io.genes import read_genes
from genlace.io.genotypes.plink2 import read_psam, read_pvar
from genlace.io.gmt import read_gene_sets
from genlace.io.images.confounds import read_confounds
from genlace.io.images.events import read_task
from genlace.io.lists import read_gene_list, read_snps
from genlace.io.tables import read_sheet
from genlace.io.weights import read_weights
from validation.study import study_options

MOST_SECONDS, MOST_MEGABYTES = 2, 1_000
LAST_PLACE, LENGTHS = 400, [0, 0, 1, 1, 2, 9, 400]
PIECES = [
    *(bytes([byte]) for byte in b',;\t |"\n\r#0129.-:/_A\0\xe9\xff'),
    *(word.encode() for word in ("", "NA", "1e999", "9" * 30, "\ufeff", "é", "\n\n", "IID", "-9")),
]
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


def motion(path):
    return read_confounds(path, ["motion24?", "csf?"], volumes=2)


def sphere_mean(path):
    return read_images([path], [[4, 4, 4]])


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
    "places.csv": (read_snps, "CHR,BP\n1,1000\nX,15\n"),
    "pgs.txt": (
        read_weights,
        "# a\nrsID\tchr_name\tchr_position\teffect_allele\tOR\nr\t1\t5\tA\t1.2\n",
    ),
    "risks.tsv": (
        read_weights,
        "STRONGEST SNP-RISK ALLELE\tP-VALUE\tOR or BETA\t95% CI (TEXT)\nrs1-A\t1E-9\t2\t[NR]\n",
    ),
    "a.pvar": (
        lambda path: read_pvar(path)[0],
        "##contig=<ID=1>\n#CHROM\tPOS\tID\tREF\tALT\n1\t5\tr\tA\tG,T\n",
    ),
    "a.psam": (lambda path: read_psam(path)[0], "#FID\tIID\tSEX\nf\ta\t1\nf\tb\t2\n"),
    "rp.txt": (motion, "0 0 0 0 0 0\n.1 0 0 0 1e-3 0\n"),
    "confounds.tsv": (motion, "csf\tframewise_displacement\nn/a\tn/a\n2\t0.1\n"),
    "events.tsv": (
        lambda path: read_task(path, "a - b", np.arange(0.0, 20, 2)),
        "onset\tduration\ttrial_type\n1\t2\ta\n9\tn/a\tb\n",
    ),
    "a.nii": (sphere_mean, nibabel.Nifti1Image(np.ones((9, 9, 9), "f4"), np.eye(4)).to_bytes()),
    "a.gmt": (read_gene_sets, "a\tb\tC\tD\ne\t\tF\n"),
}


def is_read(folder, name, edits):
    """Whether a sample is read or refused, once each (place, length, piece) has replaced a part."""
    read, sample = SAMPLES[name]
    is_text = isinstance(sample, str)
    content = bytearray(sample.encode() if is_text else sample)
    for place, length, piece in edits:
        place %= len(content) + 1
        content[place : place + (length if is_text else len(piece))] = piece
    for other, text in BED.items():
        (folder / other).write_text(text)
    (folder / name).write_bytes(content)
    try:
        read(folder / name)
    except InputError:
        return False
    return True


def trials(folder, name, runs, rng):
    """The outcome and the CPU seconds of each damaged copy."""
    assert is_read(folder, name, [])
    for _ in range(runs):
        edits = [
            (rng.integers(LAST_PLACE), rng.choice(LENGTHS), PIECES[rng.integers(len(PIECES))])
            for _ in range(rng.integers(1, 6))
        ]
        start = time.process_time()
        try:
            outcome = "read" if is_read(folder, name, edits) else "refused"
        except Exception:
            outcome = "crashed"
            print(name, (folder / name).read_bytes()[:LAST_PLACE], traceback.format_exc(-2))
        yield name, outcome, time.process_time() - start


def main():
    options = study_options(__doc__, runs=500).parse_args()
    rng, rows = np.random.default_rng(options.seed), []
    logging.disable()
    with TemporaryDirectory() as folder:
        for name in SAMPLES:
            rows += trials(Path(folder), name, options.runs, rng)
    runs = pd.DataFrame(rows, columns=["file", "outcome", "seconds"])
    slowest = runs.groupby("file")["seconds"].max()
    print(pd.crosstab(runs["file"], runs["outcome"], margins=True).assign(slowest=slowest))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"The slowest took {slowest.max():.2f} s, and the process at most {megabytes:.0f} MB.")
    crashed = runs["outcome"].eq("crashed").any()
    raise SystemExit(int(crashed or slowest.max() > MOST_SECONDS or megabytes > MOST_MEGABYTES))


if __name__ == "__main__":
    main()
