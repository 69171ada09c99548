"""The page of the connections between brain networks."""

from collections.abc import Sequence
from functools import partial

from genlace.plot.heatmaps import MOST_WITH_NUMBERS, Method, connectivity, differences
from genlace.report.blocks import Account, Block, Fact, Fold, Picture, Section, Text
from genlace.report.panels import Panel, grid, rows_of
from genlace.report.regions import atlas_methods, atlas_picture
from genlace.report.tables import table
from genlace.report.wording import fact, listed, percent, sentences, software
from genlace.results import Result
from genlace.wording import counted

_METHODS: tuple[Method, ...] = ("linear", "distance")
_MOST_MAPS = 6
_PAIR = ["network_a", "network_b", "method"]
_TEST = ["ci_low", "ci_high", "p_value", "q_value"]


def account(result: Result) -> Account:
    headline = result.headline
    changed = headline["differences"]
    return Account(
        "Connections between brain networks",
        facts=[
            *(
                Fact(f"{count:,} of {headline['pairs']:,}", f"pairs connected, by {method} CCA")
                for method, count in headline["connected"].items()
            ),
            None if changed is None else fact(changed, "group difference"),
            fact(headline["n_subjects"], "subject"),
            fact(len(headline["networks"]), "network"),
        ],
        sections=[
            _overall(result),
            Section("By group", _groups(result) if headline["groups"] else []),
            _networks(result),
        ],
        methods=[_methods(result)],
    )


def _maps(result: Result, name: str, title: str, reading: str, panels: Sequence[Panel]) -> Picture:
    columns = _columns(result, len(panels))
    height = (6.6 if len(result.headline["networks"]) > 4 else 4.8) / columns
    draw = grid(panels, columns, named=True)
    return Picture(name, title, reading, draw, height * rows_of(len(panels), columns))


def _columns(result: Result, maps: int) -> int:
    networks = len(result.headline["networks"])
    return 3 if maps % 3 == 0 and networks <= 6 else 1 if networks > 24 else 2


def _marks(result: Result) -> str:
    mark = (
        "Brackets mark"
        if len(result.headline["networks"]) <= MOST_WITH_NUMBERS
        else "A cross marks"
    )
    return (
        f"{mark} a pair that misses the false discovery rate of {percent(result.headline['fdr'])}."
    )


def _overall(result: Result) -> Section:
    pairs = result.connectivity.query("group == 'all'")
    return Section(
        "Connections",
        [
            _maps(
                result,
                "connectivity",
                "Canonical correlations between networks",
                "Measured in subjects who played no part in choosing the weights. Distance CCA "
                "also sees nonlinear dependence. It is on a squared scale, so compare the two "
                f"maps by their pattern and not by their numbers. {_marks(result)}",
                [partial(connectivity, result, method=method) for method in _METHODS],
            ),
            table(
                "Each pair of networks",
                pairs.sort_values(["method", "correlation"], ascending=[True, False]),
                [*_PAIR, "correlation", *_TEST, "training_correlation"],
                file="connectivity.tsv",
                titles={"correlation": "Held-out r"},
            ),
        ],
    )


def _groups(result: Result) -> list[Block | None]:
    groups, changes = result.headline["groups"], result.differences
    contrasts, by_evidence = (
        list(rows[["group_a", "group_b"]].drop_duplicates().itertuples(index=False))
        for rows in (changes, changes.sort_values("p_value"))
    )
    by_group = [
        _maps(
            result,
            f"groups_{method}",
            f"{method.capitalize()} CCA in each group",
            sentences(
                "The maps share one colour scale. Whether groups differ is for the test below to "
                "say, not the eye.",
                _marks(result),
                len(groups) > _MOST_MAPS and f"The first {_MOST_MAPS} groups are drawn.",
            ),
            [partial(connectivity, result, method=method, group=name) for name in groups][
                :_MOST_MAPS
            ],
        )
        for method in reversed(_METHODS)
    ]
    drawn = [pair for pair in contrasts if pair in by_evidence[: _MOST_MAPS // len(_METHODS)]]
    cells = [(method, pair) for pair in drawn for method in _METHODS]
    if _columns(result, len(cells)) == len(drawn) == 3:
        cells.sort(key=lambda cell: _METHODS.index(cell[0]))
    panels = [partial(differences, result, method=method, groups=pair) for method, pair in cells]
    return [
        Text(f"Subjects in each group: {listed(f'{name} ({n:,})' for name, n in groups.items())}."),
        *by_group,
        _maps(
            result,
            "differences",
            "Differences between groups",
            sentences(
                "Both groups are measured with the same weights, and covariates are adjusted for. "
                "A dot marks a difference that passes the false discovery rate. Colour without a "
                "dot may be chance.",
                len(drawn) < len(contrasts) and "The groups that differ most are drawn.",
            ),
            panels,
        ),
        table(
            "Each difference",
            changes.sort_values("p_value"),
            ["group_a", "group_b", *_PAIR, "difference", *_TEST],
            reading="The correlation in group B minus that in group A. The interval shows how "
            "large a difference the data leave room for.",
            file="differences.tsv",
        ),
    ]


def _networks(result: Result) -> Section:
    regions = result.features[result.features["kept"] & result.features["network"].ne("")]
    members = regions.groupby("network", sort=False)["feature"].agg(size="size", members=",".join)
    titles = {"size": "Regions", "members": "Names"}
    weights = table(
        "Weights of the regions",
        result.region_weights.query("weight != 0"),
        reading="Fitted on all subjects. Each side has unit length.",
        file="region_weights.tsv",
    )
    return Section(
        "The networks",
        [
            atlas_picture(result),
            table("The regions of each network", members.reset_index(), titles=titles),
            weights and Fold("Which regions carry each connection", [weights]),
        ],
    )


def _methods(result: Result) -> str:
    headline = result.headline
    adjusted = f", adjusted for {listed(headline['adjusted_for'])}" * bool(headline["adjusted_for"])
    return sentences(
        f"We measured the connection between each two of "
        f"{counted(len(headline['networks']), 'brain network')} "
        f"({counted(headline['n_regions'], 'region')}) in the time series of "
        f"{counted(headline['n_subjects'], 'subject')}, by linear (Hotelling, 1936) and distance "
        f"canonical correlation analysis (Hu et al., 2019), with {software(result)}.",
        atlas_methods(result),
        "Each subject's series were standardised.",
        f"In each of {counted(headline['splits'], 'split')}, weights were fitted to half of the "
        "subjects, and the first canonical correlation was measured within each of the others. "
        "The null kept each series' autocorrelation.",
        headline["groups"]
        and f"Groups ({listed(headline['groups'])}) were compared under shared weights{adjusted}.",
        f"The false discovery rate was held at {percent(headline['fdr'])} (Benjamini and Hochberg, "
        "1995).",
    )
