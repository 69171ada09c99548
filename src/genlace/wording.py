"""Counts, lists and options as they are written in a message."""

from collections.abc import Collection
from itertools import islice


def noun(number: int, singular: str, plural: str | None = None) -> str:
    return singular if number == 1 else plural or f"{singular}s"


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "link"), counted(1200, "locus", "loci")
    ('1 link', '1,200 loci')
    """
    return f"{number:,} {noun(number, singular, plural)}"


def first_few(names: Collection[str], most: int = 5) -> str:
    """
    >>> first_few(["age", "sex", "site", "IQ"], 2)
    'age, sex and 2 more'
    """
    rest = len(names) - most
    return ", ".join(islice(names, most)) + (f" and {rest:,} more" if rest > 0 else "")


def option_flag(name: str) -> str:
    """
    >>> option_flag("gene_sets")
    '--gene-sets'
    """
    return "--" + name.replace("_", "-")
