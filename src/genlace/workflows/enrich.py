"""``genlace enrich``: hubs and enrichment for a finished result."""

from dataclasses import replace
from functools import partial
from typing import Any

from genlace.errors import InputError
from genlace.interpret.biology import INTERPRETED
from genlace.results import Result
from genlace.results.record import to_plain
from genlace.workflows.annotation import read_annotation
from genlace.workflows.publish import describe_run
from genlace.workflows.revision import revise
from genlace.workflows.settings.enrich import EnrichSettings

_TOGETHER = (("atlas", "labels"), ("anatomy", "anatomy_labels"), ("gene_sets",), ("genes", "flank"))


def run(settings: EnrichSettings) -> Result:
    """Annotate the result anew with what is given, and keep the rest."""
    return revise(settings, partial(_enrich, settings))


def _enrich(settings: EnrichSettings, result: Result) -> Result:
    if result.kind not in INTERPRETED:
        raise InputError(
            f"{settings.result}: it is a result of {result.kind}, which has no hubs or genes. "
            f"Give a result of {', '.join(INTERPRETED)}."
        )
    if settings.flank and not settings.genes:
        raise InputError("--flank widens the genes of --genes. Give that file too.")
    paper = "paper" in (settings.preset, result.headline.get("preset"))
    earlier_null = result.headline.get("enrichment_null")
    stale = settings.genes or paper != (earlier_null == "hypergeometric")
    if earlier_null and stale and not settings.gene_sets:
        raise InputError(
            f"{settings.result}: other genes or another preset would leave its test of gene sets "
            "out of date. Give --gene-sets again."
        )
    if settings.fdr:
        result = replace(result, headline={**result.headline, "enrichment_fdr": settings.fdr})
    enriched = read_annotation(settings).apply(result, paper=paper)
    return replace(enriched, run=_with_revision(result, to_plain(describe_run(settings))))


def _with_revision(result: Result, revision: dict[str, Any]) -> dict[str, Any]:
    """The record, with settings that repeat the result as it now stands."""
    given, settings = revision["settings"], dict(result.run["settings"])
    for names in _TOGETHER:
        # Genes also chose a fit's SNPs or grouped them, so the first ones stay its settings.
        fixed = "genes" in names and (settings.get("genes") or result.kind == "dcca")
        if any(given[name] for name in names) and not fixed:
            settings |= {name: given[name] for name in names if name in settings}
    revisions = [*result.run.get("revisions", ()), revision]
    return {**result.run, "settings": settings, "revisions": revisions}
