"""The page that sets two results side by side."""

from genlace.plot.agreement import overlap
from genlace.report.blocks import Account, Fact, Picture, Section
from genlace.report.panels import grid
from genlace.report.tables import table
from genlace.report.wording import software
from genlace.results import Result


def account(result: Result) -> Account:
    first, second = result.headline["first"], result.headline["second"]
    main = result.comparison.iloc[0]
    found = result.discoveries
    shared_first = (found["in_first"] & found["in_second"]).sort_values(
        ascending=False, kind="stable"
    )
    picture = Picture(
        "overlap",
        "What each result reports",
        "Each bar is everything that either result reports, among what both analysed.",
        grid([lambda ax: overlap(result, ax)], named=True),
        0.5 + 0.3 * len(result.comparison),
    )
    counts = table(
        "Counts and overlap",
        result.comparison,
        reading="Expected is the overlap of two unrelated lists of these lengths. Two analyses of "
        "the same subjects share their noise too, so agreement between them is no replication.",
        file="comparison.tsv",
        titles={"first": f"In {first}", "second": f"In {second}", "overlap": "In both"},
    )
    each = table(
        "Each discovery",
        found.loc[shared_first.index],
        reading="A SNP stands for its locus.",
        file="discoveries.tsv",
        titles={
            "source": "Name",
            "target": "Linked to",
            "in_first": f"In {first}",
            "in_second": f"In {second}",
        },
    )
    return Account(
        "Two results compared",
        facts=[
            Fact(f"{main['first']:,}", f"{main['item']} in {first}"),
            Fact(f"{main['second']:,}", f"in {second}"),
            Fact(f"{main['overlap']:,}", "in both"),
        ],
        sections=[Section("Agreement", [picture if len(found) else None, counts, each])],
        methods=[
            f"We compared the discoveries of two analyses with {software(result)}, among the SNPs "
            "and measures that both had analysed, counting each locus once. Overlap was tested by "
            "Fisher's exact test, as in the comparison of Zhang et al., 2021."
        ],
    )
