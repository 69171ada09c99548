"""``genlace simulate``: write a simulated cohort as input files."""

import inspect
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from genlace import simulate
from genlace.data.limits import Limit
from genlace.errors import InputError
from genlace.io.simulated_scans import write_images, write_series
from genlace.io.simulations import write_simulation
from genlace.wording import option_flag
from genlace.workflows.publish import open_result, record_run
from genlace.workflows.settings.simulate import SimulateSettings

_OPTIONAL = ("subjects", "variables", "missing", "effect")
_USUAL_VARIABLES = 264
_VALUES = Limit(100_000_000, "values", "Ask for fewer --subjects or --variables.")


@dataclass(frozen=True)
class _Design:
    draw: Callable[..., Any]
    parameters: dict[str, str]
    """The parameter of ``draw`` that each option sets."""
    command: str
    write: Callable[[Any, Path], dict[str, Path]] = write_simulation


_PLANTED = {"subjects": "n_subjects", "effect": "effect"}
_LATENT = {"subjects": "n_subjects", "variables": "n_variables", "missing": "missing"}
_FACTORS = {"subjects": "n_subjects", "variables": "n_features", "effect": "signal"}
_DESIGNS = {
    "cohort": _Design(simulate.cohort, {**_LATENT, **_PLANTED, "variables": "n_loci"}, "graph"),
    **{
        kind: _Design(partial(simulate.paper_design, kind, n_subjects=855), _LATENT, "graph")
        for kind in ("mixed", "discrete")
    },
    **{
        scenario: _Design(partial(simulate.factor_design, scenario), _FACTORS, "dcca")
        for scenario in ("independent", "linear", "nonlinear")
    },
    "gene-by-region": _Design(
        simulate.gene_by_region, {**_PLANTED, "variables": "n_genes"}, "dcca"
    ),
    "timeseries": _Design(simulate.network_timeseries, _PLANTED, "connectivity", write_series),
    "images": _Design(simulate.task_images, _PLANTED, "extract", write_images),
}


def run(settings: SimulateSettings) -> str:
    """Write the design, and say how to analyse it."""
    if (design := _DESIGNS.get(settings.design)) is None:
        raise InputError(
            f"There is no design {settings.design!r}. Choose from {', '.join(_DESIGNS)}."
        )
    given = {name: value for name in _OPTIONAL if (value := getattr(settings, name)) is not None}
    for name in sorted(given.keys() - design.parameters.keys()):
        raise InputError(f"The {settings.design} design takes no --{name}. Leave it out.")
    _check_size(settings, design)
    with open_result(settings) as folder:
        drawn = design.draw(
            seed=settings.seed, **{design.parameters[name]: value for name, value in given.items()}
        )
        files = design.write(drawn, folder)
        record_run(settings, folder)
    words = ["genlace", design.command]
    for name, path in files.items():
        words += [option_flag(name), str(settings.out / path.relative_to(folder))]
    return (
        f"Wrote the {settings.design} design to {settings.out}, with what was planted in truth.tsv."
        f"\nAnalyse it with: {shlex.join([*words, '--out', design.command])}"
    )


def _check_size(settings: SimulateSettings, design: _Design) -> None:
    """Every design is drawn in memory, and the latent graphs invert a square of their variables."""
    defaults = inspect.signature(design.draw).parameters
    subjects = settings.subjects or defaults["n_subjects"].default
    variables = settings.variables or _USUAL_VARIABLES
    square = variables if design.parameters is _LATENT else 0
    _VALUES.check(variables * max(subjects, square), f"The {settings.design} design")
