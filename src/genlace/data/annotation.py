"""How places on the genome are spelled."""

import re

import pandas as pd

_PLINK_CODES = {"23": "X", "24": "Y", "25": "X", "26": "MT"}
_ALIASES = {"M": "MT", "XY": "X", "PAR1": "X", "PAR2": "X", "0": "", ".": "", "NA": ""}
_HUMAN_ACCESSION = re.compile(r"NC_0000(\d\d)\.\d+")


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
