"""The choices of one graph analysis, with the defaults resolved."""

from dataclasses import dataclass
from typing import Any, Self

from genlace.errors import InputError

_CHOICES = {
    "preset": (None, "paper"),
    "selection": (None, "fdr", "hbic", "ebic", "stability", "penalty"),
    "solver": ("glasso", "clime", "nodewise"),
    "projection": (None, "clip", "max-norm"),
    "correlation": ("latent", "pearson"),
}


@dataclass(frozen=True)
class GraphOptions:
    """See `LatentGraph` for what each means."""

    fdr: float
    preset: str | None
    selection: str
    solver: str
    projection: str
    correlation: str
    penalty: float | None
    bootstraps: int
    seed: int

    @classmethod
    def resolve(cls, given: dict[str, Any]) -> Self:
        """Check an estimator's parameters, and fill in those that follow from the others."""
        for name, choices in _CHOICES.items():
            if given[name] not in choices:
                named = ", ".join(filter(None, choices))
                raise InputError(f"{name} is {given[name]!r}. Choose from {named}.")
        if not 0 < given["fdr"] <= 0.5:
            raise InputError(f"fdr is {given['fdr']}. Give a rate above 0 and at most 0.5.")
        if given["bootstraps"] < 0:
            raise InputError(f"bootstraps is {given['bootstraps']}. Give 0 or more.")
        paper = given["preset"] == "paper"
        return cls(
            fdr=given["fdr"],
            preset=given["preset"],
            selection=_selection(given),
            solver=given["solver"],
            projection=given["projection"] or ("max-norm" if paper else "clip"),
            correlation=given["correlation"],
            penalty=given["penalty"],
            bootstraps=given["bootstraps"],
            seed=given["random_state"],
        )

    @property
    def controls_fdr(self) -> bool:
        """Whether the links are those that the tests find, and not a penalised graph's."""
        return self.selection == "fdr"


def _selection(given: dict[str, Any]) -> str:
    selection, penalty = given["selection"], given["penalty"]
    if penalty is not None:
        if selection not in (None, "penalty"):
            raise InputError(
                f"--penalty fixes the graph, and so does --selection {selection}. Give one."
            )
        if not penalty > 0:
            raise InputError(f"--penalty is {penalty}. Give a number above 0, such as 0.2.")
        return "penalty"
    if selection == "penalty":
        raise InputError("--selection penalty needs --penalty. Give one, such as 0.2.")
    if selection == "fdr" and given["preset"] == "paper":
        raise InputError("--preset paper keeps a penalised graph, not --selection fdr. Give one.")
    if given["correlation"] == "pearson":
        if selection == "fdr":
            raise InputError(
                "--correlation pearson is the paper's penalised baseline, which tests no link. "
                "Leave out --selection fdr."
            )
        return str(selection or "hbic")
    return str(selection or ("hbic" if given["preset"] == "paper" else "fdr"))
