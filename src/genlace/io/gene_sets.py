"""Gene sets as one long table, with where each came from."""

import os
import re
from collections.abc import Iterable, Mapping

import pandas as pd

from genlace.io.gmt import read_described_sets
from genlace.io.names import distinct_names
from genlace.io.text import as_paths

type GeneSets = (
    Mapping[str, Iterable[str]] | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
)

_PAGES = {
    r"^https?://\S+$": "{}",
    r"\bR-[A-Z]{3}-\d+": "https://reactome.org/content/detail/{}",
    r"\bGO:\d{7}": "https://amigo.geneontology.org/amigo/term/{}",
    r"\b(hsa|mmu)\d{5}\b": "https://www.kegg.jp/pathway/{}",
    r"(?<![A-Za-z0-9])WP\d+\b": "https://www.wikipathways.org/instance/{}",
}


def gene_set_table(sets: GeneSets) -> pd.DataFrame:
    """A row of ``set, member, source, url`` for each gene of GMT files, or of a dictionary."""
    if isinstance(sets, Mapping):
        sources = {"gene_sets": {name: ("", tuple(genes)) for name, genes in sets.items()}}
    else:
        paths = as_paths(sets)
        sources = dict(zip(distinct_names(paths), map(read_described_sets, paths), strict=True))
    rows = [
        (name, genes, source, _page_of(description, name))
        for source, described in sources.items()
        for name, (description, genes) in described.items()
    ]
    table = pd.DataFrame(rows, columns=["set", "member", "source", "url"])
    return table.explode("member", ignore_index=True).dropna().astype("str")


def _page_of(*texts: str) -> str:
    """The web page of a set whose description or name holds an address or a known identifier.

    >>> _page_of("R-HSA-390651", "Dopamine receptors")
    'https://reactome.org/content/detail/R-HSA-390651'
    """
    for text in texts:
        for pattern, page in _PAGES.items():
            if match := re.search(pattern, text):
                return page.format(match[0])
    return ""
