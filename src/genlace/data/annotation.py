"""How places on the genome are spelled."""

import re

import pandas as pd

_PLINK_CODES = {"23": "X", "24": "Y", "25": "X", "26": "MT"}
_ALIASES = {"M": "MT", "XY": "X", "PAR1": "X", "PAR2": "X", "0": "", ".": "", "NA": ""}
_HUMAN_ACCESSION = re.compile(r"NC_0000(\d\d)\.\d+")
_PLACE = r"^(?i:chr)?(?P<chromosome>\d\d?|[XY]|MT?)[:_](?P<position>\d{3,10})(?:[:_].*)?$"
# The lengths are those of chromosome 1.
_BUILD_NAMES = {
    "GRCh37": r"grch37|hg19|b37|hs37d5|g1k_v37|length=249250621",
    "GRCh38": r"grch38|hg38|b38|assembly38|length=248956422",
    "GRCm38": r"grcm38|mm10|length=195471971",
    "GRCm39": r"grcm39|mm39|length=195154279",
}


def places_in_names(names: pd.Series) -> pd.DataFrame:
    """The chromosome and position of those names that spell them out.

    >>> places_in_names(pd.Series(["rs1", "chr22:16050075:A:G", "X_1234"])).to_numpy().tolist()
    [['22', 16050075], ['X', 1234]]
    """
    places = names[names.str.match(_PLACE)].str.extract(_PLACE)
    return places.assign(
        chromosome=standard_chromosomes(places["chromosome"]),
        position=places["position"].astype("int64"),
    )


def named_build(text: str) -> str | None:
    """The genome build that ``text`` names, unless it names none or several.

    >>> named_build("genes_hg19.bed"), named_build("hg19_to_hg38.bed")
    ('GRCh37', None)
    """
    named = [
        build
        for build, names in _BUILD_NAMES.items()
        if re.search(rf"(?<![a-z\d])({names})(?!\d)", text.lower())
    ]
    return named[0] if len(named) == 1 else None


def declared_build(header: str) -> str | None:
    """The genome build that the header of a VCF, .pvar, GTF or GFF file declares."""
    return named_build(
        " ".join(re.findall(r"(?m)^#[#!](?:contig|reference|genome-build).*", header))
    )


def standard_chromosomes(names: pd.Series) -> pd.Series:
    """Spell chromosomes 1, 2, ..., X, Y and MT, and an unknown one as "".

    >>> standard_chromosomes(pd.Series(["chr01", "23", "chrM", "NC_000019.10", "0"])).tolist()
    ['1', 'X', 'MT', '19', '']
    """
    codes, spellings = pd.factorize(names, use_na_sentinel=False)
    bare = [_without_prefix(str(name)) for name in spellings.fillna("")]
    # In a species with more autosomes than ours, 23 to 26 are not PLINK's codes.
    if "27" not in bare:
        bare = [_PLINK_CODES.get(name, name) for name in bare]
    return pd.Series(pd.array(bare, dtype="str").take(codes), index=names.index)


def _without_prefix(name: str) -> str:
    if accession := _HUMAN_ACCESSION.fullmatch(name):
        name = accession[1]
    name = re.sub(r"^(CHR)?0*(?=.)", "", name.upper())
    return _ALIASES.get(name, name)
