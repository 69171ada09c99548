"""Choose SNPs by name, by region or by gene, without reading any calls."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from genlace.data import Genotypes
from genlace.data.annotation import places_in_names, standard_chromosomes
from genlace.errors import InputError
from genlace.numerics.types import Mask
from genlace.prepare.builds import builds_of_variants
from genlace.prepare.genes import check_genes, snps_in_genes
from genlace.wording import first_few

_POSITION = r"(\d[\d,_]*(?:\.\d+)?)\s*([km]?)(?:bp?)?"
_REGION = re.compile(
    rf"([\w.]+)(?:\s*:\s*{_POSITION}(?:\s*(?:-|\.\.|\N{{EN DASH}})\s*{_POSITION})?)?", re.I
)
_UNITS = {"": 1, "k": 1_000, "m": 1_000_000}


def select_snps(
    genotypes: Genotypes,
    *,
    snps: Iterable[str] | pd.DataFrame | None = None,
    region: str | Iterable[str] = (),
    keep_genes: Iterable[str] | None = None,
    genes: pd.DataFrame | None = None,
    flank: int = 0,
) -> Genotypes:
    """Keep the SNPs that meet every condition given. Ancestry and kinship still see them all.

    Parameters
    ----------
    genotypes : Genotypes
        From `read_genotypes`.
    snps : list of str or DataFrame, optional
        IDs or ``CHR:POSITION``, or what `read_snps` returns.
    region : str or list of str, optional
        ``CHR:FROM-TO``, counted from 1 with both ends included, or a whole chromosome.
    keep_genes : list of str, optional
        Names of genes in ``genes``.
    genes : DataFrame, optional
        Gene coordinates, from `read_genes`.
    flank : int
        Bases to add on each side of a gene.

    Returns
    -------
    Genotypes
        The chosen SNPs in the file's order, with notes on what was not found.
    """
    regions = [region] if isinstance(region, str) else list(region)
    choices = [] if snps is None else [_by_name(genotypes, snps)]
    choices += [_by_region(genotypes, regions)] if regions else []
    choices += [] if keep_genes is None else [_by_gene(genotypes, keep_genes, genes, flank)]
    if not choices:
        return genotypes
    masks, notes = zip(*choices, strict=True)
    if not (kept := np.all(masks, axis=0)).any():
        raise InputError(
            f"{genotypes.name}: no SNP meets all of --snps, --region and --keep-genes. "
            f"{' '.join(notes)} Leave one of them out."
        )
    return replace(genotypes.select(snps=kept), notes=(*genotypes.notes, *notes))


def _by_name(genotypes: Genotypes, snps: Iterable[str] | pd.DataFrame) -> tuple[Mask, str]:
    if not isinstance(snps, pd.DataFrame):
        snps = pd.DataFrame(
            {"id": pd.array([snps] if isinstance(snps, str) else list(snps), "str")}
        )
        snps = snps.join(places_in_names(snps["id"]))
    source, variants = snps.attrs.get("source", "the SNP list"), genotypes.variants
    wanted, ids = snps["id"].str.lower(), variants["id"].str.lower()
    kept, found = (
        ids.isin(wanted).to_numpy(copy=True),
        wanted.isin(ids[ids.isin(wanted)]).to_numpy(copy=True),
    )
    # The alleles of one site are rs1_G and rs1_T; imputation servers write rs1:123:A:G.
    longer = np.flatnonzero(ids.str.contains("[_:;]"))
    for stems in (
        ids.iloc[longer].str.replace(r"_[^_\d]*(#\d+)?$", "", regex=True),
        ids.iloc[longer].str.replace(r"^(?:.*[-_:;])?(rs\d+)(?:[_:;].*)?$", r"\1", regex=True),
    ):
        matched = stems.isin(wanted).to_numpy()
        kept[longer[matched]] = True
        found |= wanted.isin(stems[matched]).to_numpy()

    caveat = _position_caveat(genotypes, snps)
    if not caveat and "position" in snps:
        placed = ~found & (snps["position"] > 0).to_numpy()
        near = np.flatnonzero(variants["position"].isin(snps["position"][placed]))
        ours, theirs = _places(variants.iloc[near]), _places(snps[placed])
        kept[near[ours.isin(theirs)]] = True
        found[placed] = theirs.isin(ours)
    if not kept.any():
        raise InputError(
            f"{source}: none of its SNPs ({first_few(snps['id'])}) is in {genotypes.name}, which "
            f"has {first_few(variants['id'])}. "
            f"{caveat or 'List them by those IDs, or as CHR:POSITION.'}"
        )
    note = f"{found.sum():,} of the {found.size:,} SNPs in {source} are in the genotypes."
    return (
        kept,
        note
        if found.all()
        else f"{note} Not found: {first_few(snps['id'][~found])}. {caveat}".strip(),
    )


def _position_caveat(genotypes: Genotypes, snps: pd.DataFrame) -> str:
    """Why the list's positions cannot be compared with the genotypes', or ""."""
    if (build := snps.attrs.get("build")) is None:
        return ""
    possible = builds_of_variants(genotypes.file_variants)
    if possible == [build]:
        return ""
    cause = f"Its positions were not used, since they are on genome build {build} and"
    if build in possible:
        return f"{cause} the genotypes may not be. If they are, add --build {build}."
    ours = " or ".join(possible) or "another"
    return f"{cause} the genotypes are on {ours}. SNPs need rsIDs to be found."


def _places(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([table["chromosome"], table["position"].astype("int64")])


def _by_region(genotypes: Genotypes, regions: list[str]) -> tuple[Mask, str]:
    variants = genotypes.variants
    kept = np.zeros(len(variants), bool)
    for region in regions:
        chromosome, start, end = _parse_region(region, variants["chromosome"])
        on_chromosome = variants["chromosome"] == chromosome
        if not on_chromosome.any():
            known = first_few(
                variants["chromosome"][variants["chromosome"] != ""].drop_duplicates()
            )
            raise InputError(
                f"--region {region}: {genotypes.name} has no SNP on chromosome {chromosome}. "
                + (f"It has {known}." if known else "It gives no positions: use --snps.")
            )
        positions = variants["position"].where(on_chromosome)
        if not (inside := positions.between(start, end)).any():
            raise InputError(
                f"--region {region}: {genotypes.name} has no SNP there. On that chromosome they "
                f"run from {positions.min():,.0f} to {positions.max():,.0f}."
            )
        kept |= inside.to_numpy()
    return kept, f"{kept.sum():,} SNPs are in {', '.join(regions)}."


def _parse_region(region: str, chromosomes: pd.Series) -> tuple[str, float, float]:
    if not (match := _REGION.fullmatch(region.strip())):
        raise InputError(
            f"--region {region}: write it as CHR:FROM-TO, such as 19:44900000-44910000."
        )
    name, first, first_unit, last, last_unit = match.groups("")
    if not chromosomes.eq(name).any():
        name = standard_chromosomes(pd.Series([name]))[0]
    if not first:
        return name, 0, np.inf
    start, end = (
        np.round(float(re.sub("[,_]", "", number)) * _UNITS[unit.lower()])
        for number, unit in (
            (first, first_unit or last_unit),
            (last or first, last_unit or first_unit),
        )
    )
    if end < start:
        raise InputError(f"--region {region}: it ends before it starts. Swap the two.")
    return name, start, end


def _by_gene(
    genotypes: Genotypes, listed: Iterable[str], genes: pd.DataFrame | None, flank: int
) -> tuple[Mask, str]:
    if genes is None:
        raise InputError("--keep-genes needs to know where genes are. Add --genes FILE.")
    source = genes.attrs.get("source", "genes")
    names = pd.Series([listed] if isinstance(listed, str) else list(listed), dtype="str")
    found = names.str.lower().isin(genes["gene"].str.lower())
    if not found.any():
        raise InputError(
            f"--keep-genes: none of its genes ({first_few(names)}) is in {source}, which has "
            f"{first_few(genes['gene'])}. List them by those names."
        )
    check_genes(genotypes.file_variants, genes)
    chosen = genes[genes["gene"].str.lower().isin(names.str.lower())]
    kept = np.zeros(genotypes.shape[1], bool)
    if set(standard_chromosomes(chosen["chromosome"])) & set(
        genotypes.variants["chromosome"].unique()
    ):
        kept[snps_in_genes(genotypes.variants, chosen, flank)["snp"]] = True
    if not kept.any():
        raise InputError(
            f"--keep-genes: {genotypes.name} has no SNP in {first_few(names[found])}. "
            "Widen the genes with --flank, or list others."
        )
    note = f"{kept.sum():,} SNPs are in the {found.sum():,} listed genes."
    return kept, note if found.all() else f"{note} Not in {source}: {first_few(names[~found])}."
