"""Gather a scan's blocks into its findings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from genlace.association.streaming import join_screens
from genlace.association.summaries import genotype_means, inflation_factor
from genlace.data import Findings
from genlace.estimators.scan.blocks import BINS, Arrays
from genlace.estimators.scan.loci import loci_of, with_loci
from genlace.estimators.scan.plan import ScanPlan
from genlace.estimators.scan.tables import manhattan_of, pairs_of, qq_of, quantiles, with_names
from genlace.numerics.fdr import q_values
from genlace.prepare.features import list_snps
from genlace.prepare.kinship import mixed_model_notes
from genlace.prepare.quality import Screen
from genlace.prepare.scores import is_score
from genlace.wording import counted

_SUMMED = ("histogram", "tested", "above_median")
_OF_ALLELES = ["counted_allele", "other_allele", "allele_frequency"]
_LOCI_DRAWN = 12


def gather(plan: ScanPlan, blocks: Iterable[Arrays], genes: pd.DataFrame | None) -> Findings:
    """Consume ``plan.run()``, holding of each block only its SNPs' rows and its strong pairs."""
    cohort, statistic = plan.cohort, plan.scanner.statistic
    sums = {name: np.zeros(cohort.brain.shape[1], np.int64) for name in _SUMMED}
    sums["histogram"], kept = np.zeros(BINS, np.int64), []
    for block in blocks:
        for name in _SUMMED:
            sums[name] += block[name]
        dropped = (*_SUMMED, "all_")
        kept.append({key: block[key] for key in block if not key.startswith(dropped)})
    scored = plan.run_scores()
    screens = [Screen(*(block[name] for name in Screen._fields)) for block in kept + scored]
    verdict = join_screens(plan.blocks, screens)
    features, n_tests = list_snps(cohort, verdict).features, int(sums["tested"].sum())

    def named(pairs: pd.DataFrame) -> pd.DataFrame:
        return with_names(pairs, cohort, verdict.allele_frequency[pairs["snp"]])

    strong = named(_strongest_first(pairs_of(kept, "strong")))
    strong["q_value"] = q_values(strong["p_value"].to_numpy(), n_tests)
    hits = with_loci(strong[strong["q_value"] <= plan.fdr], cohort, genes)
    best = named(pairs_of(kept, "best")).sort_index()
    loci, threshold = loci_of(hits, n_tests), hits["neg_log10_p"].min()
    tables = {
        "hits": hits,
        "loci": loci,
        "best": best,
        "measures": _measures(plan, sums, hits, strong),
        "manhattan": manhattan_of(best, threshold),
        "qq": qq_of(sums["histogram"], strong["neg_log10_p"].to_numpy(), statistic),
        "genotype_means": _means(plan, hits.drop_duplicates("locus")[:_LOCI_DRAWN]),
        "features": features,
        "subjects": _subjects(plan),
    }
    if scored:
        tables |= _with_scores(named(_strongest_first(pairs_of(scored, "all"))), hits, plan.fdr)
    median = quantiles(sums["histogram"], np.array([(n_tests + 1) / 2]), statistic)
    headline = {
        "statistic": plan.name,
        "fdr": plan.fdr,
        "n_subjects": len(cohort.brain),
        "n_snps": len(best),
        "n_measures": cohort.brain.shape[1],
        "n_scores": int(is_score(cohort.genotypes).sum()),
        "n_tests": n_tests,
        "n_hits": len(tables["hits"]),
        "n_loci": int((loci["q_value"] <= plan.fdr).sum()),
        "hit_threshold": None if hits.empty else float(threshold),
        "bonferroni_threshold": float(np.log10(max(n_tests, 1) / 0.05)),
        "inflation_factor": inflation_factor(median) if n_tests else None,
        "adjusted_for": list(cohort.adjusted_for),
        "ancestry_components": cohort.ancestry.shape[1],
        "mixed_model": plan.model.mixed is not None,
    }
    notes = [*cohort.notes, *mixed_model_notes(cohort.relatives)]
    if len(strong) * plan.fdr > n_tests * plan.scanner.keep_below:
        notes.append(
            f"So many pairs pass that hits.tsv stops at p = {plan.scanner.keep_below:.2g}. "
            "--summary-statistics writes them all."
        )
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    return Findings("scan", _summary(headline, tables), headline, tables, notes=notes)


def _strongest_first(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.sort_values(["neg_log10_p", "snp", "measure"], ascending=[False, True, True])


def _with_scores(pairs: pd.DataFrame, hits: pd.DataFrame, fdr: float) -> dict[str, pd.DataFrame]:
    pairs = pairs.assign(q_value=q_values(pairs["p_value"].to_numpy()))
    passed = pairs[pairs["q_value"] <= fdr]
    # A score is a locus of its own, so that it counts once wherever loci are counted.
    locus = pd.factorize(passed["snp"])[0] + hits["locus"].nunique() + 1
    passed = passed.assign(locus=locus, lead_snp=passed["snp"], nearest_gene="")
    hits = pd.concat([hits, passed]).sort_values("neg_log10_p", ascending=False, kind="stable")
    scores = pairs.drop(columns=["chromosome", "position", *_OF_ALLELES])
    return {"hits": hits, "scores": scores.rename(columns={"snp": "score"})}


def _measures(
    plan: ScanPlan, sums: Arrays, hits: pd.DataFrame, strong: pd.DataFrame
) -> pd.DataFrame:
    names, own = plan.cohort.brain.columns.astype("str"), hits.groupby("measure")
    best = strong.drop_duplicates("measure").set_index("measure").reindex(names)
    # A normal z that passes the null median this often has this variance.
    share = sums["above_median"] / np.where(sums["tested"] > 0, sums["tested"], np.nan)
    inflation = (ndtri(0.25) / ndtri(np.where(share < 1, share, np.nan) / 2)) ** 2
    table = {
        "n": plan.model.projection.counts,
        "heritability": plan.model.heritability,
        "inflation_factor": inflation,
        "n_hits": own.size().reindex(names, fill_value=0),
        "n_loci": own["locus"].nunique().reindex(names, fill_value=0),
        "best_snp": best["snp"].fillna(""),
        "neg_log10_p": best["neg_log10_p"],
    }
    return pd.DataFrame(table, index=names).reset_index(names="measure")


def _means(plan: ScanPlan, leads: pd.DataFrame) -> pd.DataFrame:
    genotypes, model = plan.cohort.genotypes, plan.model
    leads = leads[~genotypes.continuous[leads.index]]
    measures = plan.cohort.brain.columns.get_indexer(leads["measure"])
    observed = model.projection.observed[model.projection.pattern[measures]]
    values = np.where(observed, model.plain.residuals[measures], np.nan)
    calls = (genotypes.read(np.array([place]))[:, 0] for place in leads.index)
    return genotype_means(zip(leads["snp"], leads["measure"], calls, values, strict=True))


def _subjects(plan: ScanPlan) -> pd.DataFrame:
    """The list of subjects, with each one's scores."""
    cohort, marks = plan.cohort, is_score(plan.cohort.genotypes)
    if not marks.any():
        return cohort.subjects
    scores = cohort.genotypes.select(snps=marks).to_frame().set_axis(cohort.brain.index)
    return cohort.subjects.join(scores.add_prefix("score_"), on="subject")


def _summary(headline: dict[str, Any], tables: dict[str, pd.DataFrame]) -> str:
    snps, measures, subjects = (
        counted(headline[f"n_{noun}s"], name, f"{name}s")
        for noun, name in (("snp", "SNP"), ("measure", "measure"), ("subject", "subject"))
    )
    text = f"Scanned {snps} against {measures} in {subjects}. "
    loci, best = tables["loci"], tables["best"]
    rate = f"a false discovery rate of {headline['fdr']:g}"
    if len(loci):
        lead, passing = loci.iloc[0], loci["locus"][loci["q_value"] <= headline["fdr"]]
        pairs = counted(tables["hits"]["locus"].isin(passing).sum(), "pair", "pairs")
        text += f"At {rate}, {counted(len(passing), 'locus passes', 'loci pass')}"
        text += f", with {pairs}. " if len(passing) else ". "
        if short := len(loci) - len(passing):
            text += f"Another {counted(short, 'has', 'have')} pairs that pass, but "
            text += f"{'falls' if short == 1 else 'fall'} short when each locus counts once. "
        text += (
            f"The strongest is {lead['lead_snp']} with {lead['measure']} "
            f"(-log10 p = {lead['neg_log10_p']:.1f})."
        )
    elif len(best):
        text += (
            f"No pair passes {rate}: the strongest has -log10 p = {best['neg_log10_p'].max():.1f}, "
            f"and alone would need {np.log10(headline['n_tests'] / headline['fdr']):.1f}."
        )
    if (scores := tables.get("scores")) is not None:
        passed = (scores["q_value"] <= headline["fdr"]).sum()
        text += f" Of {counted(len(scores), 'test', 'tests')} of scores, {passed:,} passed."
    return text
