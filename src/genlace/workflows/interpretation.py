"""Hubs, enrichment, comparison and saving, for a fit made in Python or a result folder."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from genlace.data import Findings
from genlace.errors import InputError
from genlace.interpret.biology import INTERPRETED, add_biology
from genlace.interpret.comparison import compare_findings
from genlace.interpret.enrichment import enrich_list
from genlace.io.gene_sets import GeneSets, gene_set_table
from genlace.io.text import read_text
from genlace.results import Result, load_result
from genlace.workflows.annotation import Annotator, read_annotation
from genlace.workflows.publish import open_result, publish
from genlace.workflows.settings.annotation import Annotation
from genlace.workflows.settings.common import Output


@dataclass(frozen=True, kw_only=True)
class PythonSettings(Output, Annotation):
    """What `save_result` takes. No command repeats a fit that was made in Python."""


def find_hubs(
    fit: Any, *, preset: Literal["paper"] | None = None, **annotation: Any
) -> pd.DataFrame:
    """Find the regions that many loci act on, and the loci that act on many regions.

    Parameters
    ----------
    fit
        A fitted `LatentGraph`, its `Result`, or its folder.
    preset
        "paper" asks only for a degree two standard deviations above the mean. The default follows
        the fit.
    **annotation
        ``genes``, ``flank``, ``atlas``, ``labels`` or ``anatomy``, as on the command line.

    Returns
    -------
    DataFrame
        The columns of ``hubs.tsv``.
    """
    findings = _findings_of(fit, kinds=("graph",))
    return _annotator(annotation).apply(findings, paper=_is_paper(preset)).tables["hubs"]


def enrich(
    fit: Any,
    gene_sets: GeneSets | None = None,
    background: Iterable[str] | str | os.PathLike[str] | None = None,
    *,
    preset: Literal["paper"] | None = None,
    **annotation: Any,
) -> pd.DataFrame:
    """Test which gene sets and networks a fit's genes and regions fall in more than by chance.

    Parameters
    ----------
    fit
        A fitted `LatentGraph` or `DistanceCCA`, a scan, a `Result` or its folder. Or a list of
        genes, which gets the plain hypergeometric test.
    gene_sets
        One or several GMT files, or a dictionary of each set's genes.
    background
        With a list of genes: all that could have been in it, as a list or a file. A fit's
        background is the genes that it analysed.
    preset
        "paper" uses the plain test for a fit too. The default follows the fit.
    **annotation
        ``genes``, ``flank``, ``atlas`` or ``labels``, as on the command line. ``genes`` may also be
        a table of ``gene, chromosome, start, end``.

    Returns
    -------
    DataFrame
        The columns of ``enrichment.tsv``.

    Examples
    --------
    >>> table = enrich(["A", "B"], {"first two": ["A", "B"]}, background=list("ABCDE"))
    >>> table[["set", "overlap", "background", "p_value"]]
             set  overlap  background  p_value
    0  first two        2           5      0.1
    """
    sets = None if gene_sets is None else gene_set_table(gene_sets)
    if isinstance(fit, Iterable) and not isinstance(fit, str | pd.DataFrame):
        if sets is None or background is None:
            raise InputError("A list of genes needs gene_sets, and the background that it is from.")
        if isinstance(background, str | os.PathLike):
            background = read_text(Path(background)).split()
        return enrich_list(list(fit), sets, list(background))
    if background is not None:
        raise InputError("A fit's background is the genes that it analysed. Leave it out.")
    annotator = replace(_annotator(annotation), gene_sets=sets)
    findings = _findings_of(fit, kinds=INTERPRETED)
    return annotator.apply(findings, paper=_is_paper(preset)).tables["enrichment"]


def compare(
    first: Any, second: Any, *, names: tuple[str, str] = ("the first", "the second")
) -> Result:
    """Count what two analyses share, and test it against chance.

    Parameters
    ----------
    first, second
        Each a fitted estimator, a `Result` or its folder.
    names
        What the summary and the report call them.

    Returns
    -------
    Result
        ``comparison`` has the counts, the overlap and Fisher's exact test for each kind of
        discovery, and ``discoveries`` says which analysis made each.
    """
    both = [_findings_of(fit) for fit in (first, second)]
    ours, theirs = (own if "biology" in own.headline else add_biology(own) for own in both)
    return Result.from_findings(compare_findings(ours, theirs, names))


def save_result(
    fit: Any, out: str | os.PathLike[str], *, overwrite: bool = False, **annotation: Any
) -> Result:
    """Write a fit made in Python as a result folder, with its report.

    Parameters
    ----------
    fit
        A fitted estimator, or what `scan`, `connectivity` or `compare` returned.
    out
        The folder to write.
    overwrite
        Replace what an earlier run wrote there.
    **annotation
        ``genes``, ``flank``, ``gene_sets``, ``atlas``, ``labels`` or ``anatomy``, as on the command
        line. ``genes`` may also be a table, and ``gene_sets`` a dictionary.

    Returns
    -------
    Result
        As `load_result` would give it.
    """
    findings, annotator = _findings_of(fit), _annotator(annotation)
    options = {**_files_among(annotation), "out": out, "overwrite": overwrite}
    settings = PythonSettings.from_options(options)
    with open_result(settings) as folder:
        return publish(findings, settings, folder, annotator)


def _findings_of(fit: Any, kinds: tuple[str, ...] = ()) -> Findings:
    found = (
        load_result(fit) if isinstance(fit, str | os.PathLike) else getattr(fit, "findings_", fit)
    )
    if not isinstance(found, Findings):
        raise InputError(
            f"This {type(fit).__name__} holds no findings. Give a fitted estimator, a Result or a "
            "result folder."
        )
    if kinds and found.kind not in kinds:
        raise InputError(f"This is a result of {found.kind}. Give one of {' or '.join(kinds)}.")
    return found


def _annotator(annotation: dict[str, Any]) -> Annotator:
    files = _files_among(annotation)
    settings = Annotation.from_options(files)
    annotator = read_annotation(
        settings, genes=None if "genes" in files else annotation.get("genes")
    )
    if "gene_sets" in annotation.keys() - files.keys():
        return replace(annotator, gene_sets=gene_set_table(annotation["gene_sets"]))
    return annotator


def _files_among(annotation: dict[str, Any]) -> dict[str, Any]:
    in_memory = {"genes": pd.DataFrame, "gene_sets": Mapping}
    return {k: v for k, v in annotation.items() if not isinstance(v, in_memory.get(k, ()))}


def _is_paper(preset: str | None) -> bool | None:
    if preset not in (None, "paper"):
        raise InputError(f"preset is {preset!r}. Give 'paper' or None.")
    return preset == "paper" or None
