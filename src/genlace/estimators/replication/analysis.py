"""Carry a finished result over to a second cohort."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genlace.data import VARIANT_COLUMNS, Cohort, Findings, Genotypes
from genlace.errors import InputError
from genlace.estimators.replication.links import links_of, retest_direct, retest_marginal
from genlace.estimators.scan.plan import with_summaries
from genlace.numerics.fdr import q_values
from genlace.parallel import serial_blas
from genlace.prepare.alleles import match_variants
from genlace.prepare.arguments import label_inputs
from genlace.prepare.cohort import prepare_cohort
from genlace.prepare.kinship import mixed_model_notes

_LINK_COLUMNS = [
    *("snp", "chromosome", "position", "measure", "counted_allele"),
    *("discovery_correlation", "discovery_p_value", "tested_snp", "alleles"),
]


@serial_blas()
def replicate(
    result: Findings,
    genotypes: Any,
    brain: Any,
    covariates: Any = None,
    *,
    fdr: float = 0.05,
    adjust: str | Sequence[str] | None = None,
    site: Any = None,
    family: Any = None,
    pcs: int | None = None,
    random_state: int = 0,
) -> Findings:
    """Test a result's SNP-brain links, or its frozen distance CCA weights, in another cohort.

    SNPs are matched by ID, or else by position, and their alleles are aligned. Measures are matched
    by name.

    Parameters
    ----------
    result
        A graph, scan or dcca result, from `load_result`, `scan` or an estimator's ``findings_``.
    genotypes, brain, covariates, adjust, site, family, pcs
        The second cohort, as for `scan`. It must share no subjects with the first.
    fdr
        False discovery rate at which a link counts as replicated.
    random_state
        Seed of the permutations that test frozen weights.

    Returns
    -------
    Findings
        Its table ``replication`` has a row for each link or component.
    """
    claims = claims_of(result)
    roles = {"site": site, "family": family}
    genotypes = label_inputs(genotypes, brain, covariates, **roles).genotypes
    snps = _find_snps(result, genotypes)
    needed = snps.index.isin(claims["snp"])
    if (snps["place"][needed] < 0).all():
        raise _nothing_to_test(snps["reason"][needed], genotypes.name)
    if result.kind == "graph":
        needed |= snps.index.isin(result.tables["neighbours"]["neighbour"])
    snps = snps[needed]
    genotypes = genotypes.select(snps=np.unique(snps["place"][snps["place"] >= 0]))
    cohort = prepare_cohort(genotypes, brain, covariates, adjust=adjust, **roles, pcs=pcs)
    cohort = with_summaries(cohort) if result.kind == "scan" else cohort
    notes, first = list(cohort.notes), analysed_subjects(result)
    if first is None:
        notes.append(
            "The first result has no subjects.tsv, so shared subjects were not looked for."
        )
    elif alike := cohort.brain.index.astype("str").isin(first).sum():
        notes.append(
            f"{alike:,} subjects have IDs that the first cohort has too. They were taken to be "
            "other people: if they are the same, leave them out."
        )
    if result.kind == "dcca":
        table = _weights(result, snps, cohort, random_state)
    else:
        notes += mixed_model_notes(cohort.relatives)
        links = _align_links(claims, snps, cohort)
        tests, remarks = _retest(links[links["reason"] == ""], result, snps, cohort)
        table, notes = links[[*_LINK_COLUMNS, "reason"]].join(tests), notes + remarks
        if table["alleles"].eq("unknown").any():
            notes.append(
                "Where a cohort names no alleles, both were taken to count the same one, unless "
                "the frequencies clearly mirror each other."
            )
    q = q_values(table["p_value"].to_numpy())
    reason = table.pop("reason").mask(lambda given: (given == "") & np.isnan(q), "too few subjects")
    table = table.assign(q_value=q, replicated=q <= fdr, reason=reason).astype({"n": "Int64"})
    signed = result.kind != "dcca" and result.headline.get("statistic") != "distance"
    same_sign = int((table["correlation"] * table["discovery_correlation"] > 0).sum())
    headline = {
        "discovery_kind": result.kind,
        "fdr": fdr,
        "n_subjects": len(cohort.brain),
        "adjusted_for": list(cohort.adjusted_for),
        "n_links": len(table),
        "n_tested": int((~np.isnan(q)).sum()),
        "n_replicated": int(table["replicated"].sum()),
        "n_same_sign": same_sign if signed else None,
    }
    tables = {"replication": table, "features": cohort.features, "subjects": cohort.subjects}
    return Findings("replicate", _summary(headline), headline, tables, notes=notes)


def claims_of(result: Findings) -> pd.DataFrame:
    """What a result found, with a column ``snp``. Refuses one that has nothing to test."""
    source = getattr(result, "path", None) or "result"
    if result.kind not in ("graph", "scan", "dcca"):
        raise InputError(f"{source}: it is a {result.kind} result. Give a graph, scan or dcca one.")
    if result.kind == "dcca":
        chosen = result.tables["weights"].query("side == 'genetic' and weight != 0")["feature"]
        members = result.tables["members"].query("side == 'genetic'")
        claims = pd.DataFrame({"snp": members["member"][members["feature"].isin(chosen)]})
    else:
        claims = links_of(result)
    if claims.empty:
        raise InputError(
            f"{source}: it found no link between SNPs and the brain, so there is nothing to "
            "replicate. Analyse the second cohort in its own right."
        )
    return claims


def analysed_subjects(result: Findings) -> pd.Series | None:
    """The IDs of a result's subjects, unless it was shared without them."""
    subjects = result.tables.get("subjects")
    return None if subjects is None else subjects["subject"][subjects["kept"]]


def _find_snps(result: Findings, genotypes: Genotypes) -> pd.DataFrame:
    """The result's SNPs by name, with their match. All of them give evidence of the strand."""
    features = result.tables["features"]
    snps = features[features["kind"] == "snp"].rename(columns={"feature": "id"})
    snps = snps[[*VARIANT_COLUMNS, "allele_frequency"]].reset_index(drop=True)
    snps["position"] = snps["position"].fillna(0).astype(np.int64)
    found = match_variants(snps, genotypes.variants)
    names = genotypes.variants["id"].iloc[found["place"]].where(found["place"].array >= 0, "")
    return snps.join(found).assign(tested_snp=names.array).set_index("id")


def _align_links(links: pd.DataFrame, snps: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    """Add each link's SNP in the cohort, its ``sign``, and any ``reason`` not to test it."""
    links, features = links.join(snps, on="snp"), cohort.features
    second = features[features["kind"] == "snp"].set_index("feature").reindex(links["tested_snp"])
    measures = features[features["kind"] == "measure"].set_index("feature")["reason"]
    lacking = links["measure"].map(measures).astype("str").fillna("not among the measures")
    reasons = links["reason"].to_numpy(str), second["reason"].fillna("").to_numpy(str)
    links["reason"] = np.select(
        [reasons[0] != "", reasons[1] != "", lacking.to_numpy(str) != ""],
        ["SNP: " + reasons[0], "SNP: " + reasons[1], "measure: " + lacking.to_numpy(str)],
        "",
    )
    first, later = links["allele_frequency"].to_numpy(), second["allele_frequency"].to_numpy()
    mirrored = (np.abs(first - later) > 0.2) & (np.abs(first + later - 1) < 0.1)
    links.loc[mirrored & (links["alleles"] == "unknown"), "sign"] = -1
    if (links["reason"] != "").all():
        raise _nothing_to_test(links["reason"], "the second cohort")
    return links


def _retest(
    links: pd.DataFrame, result: Findings, snps: pd.DataFrame, cohort: Cohort
) -> tuple[pd.DataFrame, list[str]]:
    if result.kind == "scan":
        return retest_marginal(links, result.headline["statistic"], cohort), []
    ends = links[["snp", "measure"]].set_axis(["source", "target"], axis=1)
    held = result.tables["neighbours"].merge(ends)
    held["tested"] = [snps["tested_snp"].get(name, name) for name in held["neighbour"]]
    present = held["tested"].isin([*cohort.genotypes.variants["id"], *cohort.brain.columns])
    tests = retest_direct(links, held[present], cohort)
    if present.all():
        return tests, []
    lacking = held[~present]
    return tests, [
        f"The cohort lacks {lacking['neighbour'].nunique():,} of the SNPs and measures that the "
        f"first graph held fixed, such as {lacking['neighbour'].iloc[0]}. "
        f"{len(lacking.drop_duplicates(['source', 'target'])):,} links were tested given the rest."
    ]


def _weights(result: Findings, snps: pd.DataFrame, cohort: Cohort, seed: int) -> pd.DataFrame:
    from genlace.estimators.cca.frozen import replicate_weights

    members = result.tables["members"]
    renamed = members["member"].map(snps["tested_snp"]).astype("str").fillna("")
    members = members.assign(member=renamed.where(members["side"] == "genetic", members["member"]))
    found = replicate_weights(result.tables["weights"], members, cohort, seed=seed)
    first = result.tables["components"].set_index("component")[["correlation", "p_value"]]
    table = first.add_prefix("discovery_").join(found.set_index("component"))
    reason = np.where(table["p_value"].isna(), "it has no weights on what the cohort holds", "")
    columns = ["discovery_correlation", "discovery_p_value", "genetic_coverage", "brain_coverage"]
    return table[[*columns, "n", "correlation", "p_value"]].assign(reason=reason).reset_index()


def _nothing_to_test(reasons: pd.Series, source: str) -> InputError:
    causes = "; ".join(f"{count:,} {why}" for why, count in Counter(reasons).items())
    return InputError(
        f"{source}: nothing that the result found can be tested ({causes}). Name the SNPs and "
        "measures as in the first cohort, and repeat any --score or --average-networks."
    )


def _summary(headline: dict[str, Any]) -> str:
    unit = "components" if headline["discovery_kind"] == "dcca" else "links"
    text = (
        "Replicated in {n_subjects:,} subjects, at a false discovery rate of {fdr:g}: "
        "{n_replicated:,} of {n_tested:,} {unit}."
    ).format(**headline, unit=unit)
    if headline["n_same_sign"] is not None:
        text += f" With the same sign as before: {headline['n_same_sign']:,}."
    if untested := headline["n_links"] - headline["n_tested"]:
        text += f" Another {untested:,} could not be tested; replication.tsv says why."
    return text
