"""A graph result's headline numbers, and its finding in plain words."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from genlace.association.summaries import inflation_factor
from genlace.data import Cohort
from genlace.estimators.graph.evidence import Evidence
from genlace.estimators.graph.options import GraphOptions
from genlace.wording import counted

_POWER = 0.8


def headline_numbers(
    tables: dict[str, pd.DataFrame], evidence: Evidence, cohort: Cohort, options: GraphOptions
) -> dict[str, Any]:
    """Counts, diagnostics and the settings as resolved."""
    edges, tests, effects = tables["edges"], tables["tests"], tables["global"]
    (n_snps, n_measures), kinds = evidence.marginal.z.shape, edges["kind"].value_counts()
    marginal = (tests["marginal_q_value"].to_numpy() <= options.fdr).reshape(n_snps, n_measures)
    snps, measures = np.nonzero(marginal)
    # SNPs that were chosen for their small p-values say nothing of inflation.
    inflation = [
        np.nan if evidence.n_scanned else inflation_factor(-np.log10(tests[name].to_numpy()))
        for name in ("p_value", "marginal_p_value")
    ]
    return {
        "n_subjects": len(cohort.design),
        "n_snps": n_snps,
        "n_snps_scanned": evidence.n_scanned or n_snps,
        "n_loci": evidence.n_loci,
        "n_measures": n_measures,
        "snp_brain_edges": int(kinds.get("snp-brain", 0)),
        "conditional_only_edges": int(
            edges["conditional_only"][edges["kind"] == "snp-brain"].sum()
        ),
        "brain_brain_edges": int(kinds.get("brain-brain", 0)),
        "snp_snp_edges": int(kinds.get("snp-snp", 0)),
        "marginal_links": np.unique(evidence.loci[1][snps] * n_measures + measures).size,
        "global_loci": effects["locus"][effects["q_value"] <= options.fdr].nunique(),
        "inflation": inflation[0],
        "marginal_inflation": inflation[1],
        "detectable_correlation": _detectable_correlation(evidence, options.fdr),
        "controls_fdr": options.controls_fdr,
        **asdict(options),
        "pcs": cohort.ancestry.shape[1],
        "mixed_model": evidence.parts[0].residuals is not None,
        "adjusted_for": list(cohort.adjusted_for),
        "groups": [] if cohort.group is None else list(map(str, cohort.group.cat.categories)),
    }


def plain_words(numbers: dict[str, Any], edges: pd.DataFrame) -> str:
    """What was found. If that is nothing, what the cohort could have shown."""
    across = numbers["n_measures"] > 0
    links = edges[edges["kind"] == ("snp-brain" if across else "snp-snp")]
    rule = f"at a false discovery rate of {numbers['fdr']:g}"
    if not numbers["controls_fdr"]:
        rule = "in the penalised graph"
    count = counted(len(links), "direct link") if len(links) else "No direct link"
    sides = counted(numbers["n_loci"], "locus", "loci"), counted(numbers["n_measures"], "measure")
    among = f"between {sides[0]} and {sides[1]}" if across else f"among {sides[0]}"
    sentences = [
        f"{count} {'were' if len(links) > 1 else 'was'} found {among} in "
        f"{numbers['n_subjects']:,} subjects, {rule}."
    ]
    if not numbers["controls_fdr"]:
        doubt = ", so many of its links may be false" * (len(links) > 0)
        sentences.append(f"That graph controls no error rate{doubt}.")
    if len(links):
        top = links.sort_values("conditional_only", kind="stable").iloc[0]
        sentences.append(
            f"The strongest joins {top['source']} and {top['target']} "
            f"(partial correlation {top['partial_correlation']:.2f})."
        )
    elif np.isfinite(size := numbers["detectable_correlation"]):
        sentences.append(
            f"With this many subjects and tests, a link needs a partial correlation of about "
            f"{size:.2f} to be found four times in five, so weaker ones are not ruled out."
        )
    if only := numbers["conditional_only_edges"]:
        sentences.append(
            f"{only:,} of the links show{'s' * (only == 1)} only given other measures."
        )
    if not len(links) and (marginal := numbers["marginal_links"]):
        sentences.append(
            f"Taken one pair at a time, there {_there_are(marginal, 'marginal link')}."
        )
    if loci := numbers["global_loci"]:
        verb = "is" if loci == 1 else "are"
        sentences.append(
            f"{counted(loci, 'locus', 'loci')} {verb} linked to the measures as a whole."
        )
    return " ".join(sentences)


def _detectable_correlation(evidence: Evidence, fdr: float) -> float:
    """A lone link must pass Bonferroni's limit, which is where Benjamini-Hochberg starts."""
    variables, loci = evidence.variables, evidence.n_scanned or evidence.n_loci
    partners = variables.measures.size or (loci - 1) / 2
    subjects = np.median(evidence.marginal.n if variables.measures.size else variables.counts)
    if partners == 0 or subjects - variables.covariates <= 3:
        return np.nan
    z = ndtri(_POWER) - ndtri(fdr / (2 * loci * partners))
    return float(np.tanh(z / np.sqrt(subjects - variables.covariates - 3)))


def _there_are(count: int, noun: str) -> str:
    return f"{'is' if count == 1 else 'are'} {counted(count, noun)}"
