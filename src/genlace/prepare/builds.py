"""Tell which genome build positions belong to, since most files do not say."""

import pandas as pd

from genlace.errors import InputError

_LENGTHS = pd.DataFrame.from_dict(
    {
        "1": (249_250_621, 248_956_422, 195_471_971, 195_154_279),
        "2": (243_199_373, 242_193_529, 182_113_224, 181_755_017),
        "3": (198_022_430, 198_295_559, 160_039_680, 159_745_316),
        "4": (191_154_276, 190_214_555, 156_508_116, 156_860_686),
        "5": (180_915_260, 181_538_259, 151_834_684, 151_758_149),
        "6": (171_115_067, 170_805_979, 149_736_546, 149_588_044),
        "7": (159_138_663, 159_345_973, 145_441_459, 144_995_196),
        "8": (146_364_022, 145_138_636, 129_401_213, 130_127_694),
        "9": (141_213_431, 138_394_717, 124_595_110, 124_359_700),
        "10": (135_534_747, 133_797_422, 130_694_993, 130_530_862),
        "11": (135_006_516, 135_086_622, 122_082_543, 121_973_369),
        "12": (133_851_895, 133_275_309, 120_129_022, 120_092_757),
        "13": (115_169_878, 114_364_328, 120_421_639, 120_883_175),
        "14": (107_349_540, 107_043_718, 124_902_244, 125_139_656),
        "15": (102_531_392, 101_991_189, 104_043_685, 104_073_951),
        "16": (90_354_753, 90_338_345, 98_207_768, 98_008_968),
        "17": (81_195_210, 83_257_441, 94_987_271, 95_294_699),
        "18": (78_077_248, 80_373_285, 90_702_639, 90_720_763),
        "19": (59_128_983, 58_617_616, 61_431_566, 61_420_004),
        "20": (63_025_520, 64_444_167, 0, 0),
        "21": (48_129_895, 46_709_983, 0, 0),
        "22": (51_304_566, 50_818_468, 0, 0),
        "X": (155_270_560, 156_040_895, 171_031_299, 169_476_592),
    },
    orient="index",
    columns=["GRCh37", "GRCh38", "GRCm38", "GRCm39"],
)
# Candidate panels reach no chromosome's end, but often hold one of these.
_LANDMARKS = pd.DataFrame.from_dict(
    {
        "rs429358": (45_411_941, 44_908_684),
        "rs7412": (45_412_079, 44_908_822),
        "rs6265": (27_679_916, 27_658_369),
        "rs4680": (19_951_271, 19_963_748),
        "rs1800497": (113_270_828, 113_400_106),
        "rs1006737": (2_345_295, 2_236_129),
        "rs1344706": (185_778_428, 184_913_701),
        "rs1801133": (11_856_378, 11_796_321),
        "rs9939609": (53_820_527, 53_786_615),
    },
    orient="index",
    columns=["GRCh37", "GRCh38"],
)
_STRAY_SHARE = 0.001


def builds_of_variants(variants: pd.DataFrame) -> list[str]:
    """The builds that the SNPs may be on. Empty for an unknown genome."""
    if "build" in variants.attrs:
        return [variants.attrs["build"]]
    if "id" in variants:
        known = variants[variants["id"].isin(_LANDMARKS.index)]
        agree = _LANDMARKS.loc[known["id"]].eq(known["position"].to_numpy(), axis=0).any()
        if agree.sum() == 1:
            return [agree.idxmax()]
    return _builds_that_hold(variants["chromosome"], variants["position"])


def check_builds(variants: pd.DataFrame, genes: pd.DataFrame) -> str:
    """Refuse SNPs and genes of different builds, and otherwise say what is known."""
    source = genes.attrs.get("source", "genes")
    ours, theirs = (
        builds_of_variants(variants),
        _builds_of_genes(genes),
    )
    unlisted = (
        not ours and len(theirs) == 1 and _share_past_ends(variants, theirs[0]) > _STRAY_SHARE
    )
    if unlisted or (ours and theirs and not set(ours) & set(theirs)):
        raise InputError(
            f"{source}: its genes are on genome build {' or '.join(theirs)}, but the SNPs are on "
            f"{' or '.join(ours) or 'another'}, so they would be mapped to the wrong genes. "
            "Give the gene coordinates of the SNPs' build."
        )
    if len(ours) == len(theirs) == 1:
        return f"The SNPs and the genes of {source} are both on {ours[0]}."
    build = f"{theirs[0]}, as {source} is" if len(theirs) == 1 else f"the build of {source}"
    return f"The positions cannot confirm the genome build. The SNPs were taken to be on {build}."


def _share_past_ends(variants: pd.DataFrame, build: str) -> float:
    return float((variants["position"] > variants["chromosome"].map(_LENGTHS[build])).mean())


def _builds_of_genes(genes: pd.DataFrame) -> list[str]:
    if "build" in genes.attrs:
        return [genes.attrs["build"]]
    return _builds_that_hold(genes["chromosome"], genes["end"])


def _builds_that_hold(chromosomes: pd.Series, positions: pd.Series) -> list[str]:
    """Each build has chromosomes that end before another's do, which rules the others out."""
    last = positions.groupby(chromosomes.array).max()
    last = last[last.index.isin(_LENGTHS.index)]
    too_short = _LENGTHS.loc[last.index].lt(last, axis=0)
    return list(_LENGTHS.columns[~too_short.any()])
