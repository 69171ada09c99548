"""The page of distance CCA."""

from functools import partial

import pandas as pd

from genlace.plot import components as drawing
from genlace.plot.brains import found_regions
from genlace.report.biology import enrichment_methods, enrichment_section
from genlace.report.blocks import Account, Block, Caution, Fact, Picture, Section, Text
from genlace.report.evidence import adjustment_methods
from genlace.report.panels import grid
from genlace.report.regions import atlas_methods, where
from genlace.report.tables import table
from genlace.report.wording import fact, probability, sentences, software
from genlace.results import Result
from genlace.wording import counted, noun

_SIDES: tuple[drawing.Side, ...] = ("genetic", "brain")
_MOST_DRAWN = 3
_PAPER = Caution(
    "The paper preset controls no error rate.",
    "Its correlation comes from the subjects who chose the weights, so it is above 0 even if "
    "genes and brain are independent, and its p-value ignores that choice. Use it to compare "
    "with the published method, and the default to make a claim.",
)


def account(result: Result) -> Account:
    headline = result.headline
    paper = headline["preset"] == "paper"
    correlation = headline["training_correlation" if paper else "correlation"]
    weighted = result.weights.loc[result.weights["weight"] != 0, "component"].unique()
    return Account(
        f"{_plural(headline['genetic_unit'], capital=True)} and {_plural(headline['brain_unit'])} "
        "that depend on each other",
        facts=[
            Fact(f"{correlation:z.3f}", f"{'training' if paper else 'held-out'} correlation"),
            Fact(probability(headline["p_value"]), "p-value" + ", not valid" * paper),
            _selected(result, "genetic"),
            _selected(result, "brain"),
            fact(headline["n_subjects"], "subject"),
        ],
        cautions=[_PAPER if paper else None],
        sections=[
            _evidence(result),
            *(
                Section(
                    f"Component {number}" if len(weighted) > 1 else "The two sets",
                    _component(result, int(number), first=number == weighted[0]),
                )
                for number in weighted
            ),
            enrichment_section(result),
        ],
        methods=_methods(result),
    )


def _plural(unit: str, *, capital: bool = False) -> str:
    return (unit[0].upper() + unit[1:] if capital else unit) + "s"


def _selected(result: Result, side: str) -> Fact:
    total, unit = result.headline[f"n_{side}_features"], result.headline[f"{side}_unit"]
    return Fact(f"{result.headline[f'n_{side}_selected']:,}", f"of {counted(total, unit)}")


def _evidence(result: Result) -> Section:
    headline = result.headline
    fits = {headline["method"]: result.components}
    if "linear" in result.tables:
        fits["linear"] = result.linear
    rows = pd.concat([fit.assign(method=f"{name.capitalize()} CCA") for name, fit in fits.items()])
    summary = table(
        "Components",
        rows,
        [
            *("method", "component", "correlation", "correlation_low", "correlation_high"),
            *("training_correlation", "p_value", "significant", "n_genetic", "n_brain"),
        ],
        reading=sentences(
            "The training correlation is above 0 even under independence, and proves nothing.",
            len(fits) > 1
            and "Distance correlations are on a squared scale and linear ones are not, so compare "
            "the two methods by their p-values.",
        ),
        file="components.tsv",
        titles={"correlation": "Held-out r"},
    )
    if not len(result.tables.get("null", ())):
        return Section("Evidence", [summary])
    refit = headline["test"] == "refit"
    null = Picture(
        "null_distribution",
        "The first component against chance",
        "Grey is what the statistic comes to when subjects are permuted, so that genes and "
        "brain are independent. "
        + (
            "The line is the real one, and a dependence puts it to the right of the grey."
            if refit
            else "Each line is the real statistic in one split's held-out subjects, and a "
            "dependence puts most of them to the right of the grey."
        ),
        grid([partial(drawing.null_distribution, result, method=name) for name in fits], 2),
        2.1,
    )
    return Section("Evidence", [Text(_verdict(result)), null, summary])


def _verdict(result: Result) -> str:
    headline = result.headline
    found = headline["p_value"] <= headline["alpha"]
    unclaimed = (
        "No features are claimed, since independent data can give a convincing list by chance. "
        "That is no proof of independence: a weak dependence, or one spread thinly over many "
        "features, takes more subjects to show."
    )
    if (linear := headline["linear_p_value"]) is None:
        return "The dependence holds against permuted subjects." if found else unclaimed
    p_value = f"(p = {probability(linear)})"
    match found, linear <= headline["alpha"]:
        case True, True:
            return "Linear CCA finds the dependence too, so at least part of it is linear."
        case True, False:
            return (
                f"Linear CCA, on the same splits, finds no dependence {p_value}. The dependence "
                "may be nonlinear, or spread over the columns of each feature."
            )
        case False, True:
            return (
                f"Linear CCA does find a dependence {p_value}. It has more power for a purely "
                "linear one, but it is a second test, not corrected for the first. " + unclaimed
            )
    return f"Linear CCA finds no dependence either {p_value}. {unclaimed}"


def _component(result: Result, number: int, *, first: bool) -> list[Block | None]:
    chosen = result.weights[
        (result.weights["component"] == number) & (result.weights["weight"] != 0)
    ]
    genetic, brain = (chosen[chosen["side"] == side] for side in _SIDES)
    members = result.members[result.members["side"] == "genetic"].groupby("feature")
    spans = members.agg(
        chromosome=("chromosome", "first"), position=("position", "min"), n_snps=("member", "size")
    )
    regions = found_regions(result, number)[["x", "y", "z", "anatomy", "network"]]
    units: dict[str, str] = {side: result.headline[f"{side}_unit"] for side in _SIDES}
    tables: list[Block | None] = [
        table(
            f"The {noun(len(rows), units[side])} of component {number}",
            rows.join(about, on="feature"),
            ["feature", "weight", "stability", *about.columns],
            file="weights.tsv",
            titles={"feature": _plural(units[side], capital=True)[:-1]},
        )
        for side, rows, about in (("genetic", genetic, spans), ("brain", brain, regions))
    ]
    if number > _MOST_DRAWN:
        return tables
    weights = Picture(
        f"weights_{number}",
        f"The weights of component {number}",
        sentences(
            "A bar's length is the feature's weight.",
            chosen["stability"].notna().any()
            and "Its dark share is its stability: the share of the splits that selected it. Trust "
            "the features whose bars are mostly dark.",
        ),
        grid(
            [partial(drawing.weights, result, side=side, component=number) for side in _SIDES],
            named=True,
        ),
        drawing.weights_height(max(len(genetic), len(brain))),
    )
    return [weights, *where(result, number, scene=first), _dependence(result, number), *tables]


def _dependence(result: Result, number: int) -> Picture | None:
    bins = result.tables.get("dependence")
    if bins is None or not bins["component"].eq(number).any():
        return None
    return Picture(
        f"dependence_{number}",
        f"The shape of component {number}",
        "Subjects are put in bins by one side's score. Points are the other side's mean with its "
        "95% interval, and the band is its standard deviation. A slope is a linear dependence. A "
        "curve, or a band that widens, is one that linear CCA misses. The weights were fitted to "
        "these subjects, so read the shape here and not the strength.",
        grid([partial(drawing.dependence, result, by=side, component=number) for side in _SIDES]),
        2.4,
    )


def _methods(result: Result) -> list[str]:
    headline = result.headline
    method = {
        "distance": "distance canonical correlation analysis (Hu et al., 2019), which builds on "
        "U-centred distance correlation (Székely et al., 2007)",
        "linear": "linear canonical correlation analysis (Hotelling, 1936)",
    }[headline["method"]]
    sides = [counted(headline[f"n_{side}_features"], headline[f"{side}_unit"]) for side in _SIDES]
    grouped = headline["n_snps"] != headline["n_genetic_features"] and headline["n_snps"]
    permutations = counted(headline["n_permutations"] or 0, "permutation")
    strata = ", within strata of site or ancestry" if headline.get("stratified") else ""
    strata += ", with families kept whole" if headline.get("related") else ""
    tests = {
        "held-out": f"Significance came from {permutations} of each split's held-out subjects"
        f"{strata}, combined over the splits by a rule that is valid under dependence.",
        "refit": f"Significance came from refitting the model to {permutations}{strata}.",
        "t": "The p-value was that of the distance correlation t-test (Székely and Rizzo, 2013) "
        "in the same subjects, which does not allow for the choice of the weights.",
    }
    fitting = (
        "Weights were the dense solution of the published eigenproblem."
        if headline["preset"] == "paper"
        else f"Weights were sparse{' and non-negative' * (headline['method'] == 'distance')}, with "
        "their sparsity tuned in training subjects only. We report the mean correlation in "
        f"held-out subjects over {counted(headline['n_splits'], 'random split')}, and as a "
        "feature's stability the share of the splits that selected it. Features were claimed only "
        f"for components with p at most {headline['alpha']:g}."
    )
    return [
        sentences(
            f"We related {sides[0]}{f' ({counted(grouped, "SNP")})' if grouped else ''} to "
            f"{sides[1]} in {counted(headline['n_subjects'], 'subject')} by {method}, with "
            f"{software(result)}.",
            atlas_methods(result),
            adjustment_methods(result),
            fitting,
            tests[headline["test"]],
            "linear" in result.tables
            and "Sparse linear CCA (Hotelling, 1936) went through the same splits and tests.",
            headline["approximation_error"]
            and "Distances were approximated by low-rank factors, which missed a mean "
            f"{headline['approximation_error']:.2%} of each feature's squared kernel.",
        ),
        enrichment_methods(result),
    ]
