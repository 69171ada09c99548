"""The projections and solvers, by the names that users choose them by."""

from collections.abc import Callable, Iterable
from typing import Literal

from genlace.numerics.clime import clime_path
from genlace.numerics.glasso import glasso_path
from genlace.numerics.maxnorm import nearest_in_max_norm
from genlace.numerics.nodewise import nodewise_path
from genlace.numerics.precision import Fit
from genlace.numerics.projection import clip_eigenvalues
from genlace.numerics.types import Floats

type Projection = Literal["clip", "max-norm"]
type Solver = Literal["glasso", "clime", "nodewise"]

PROJECTIONS: dict[Projection, Callable[[Floats], Floats]] = {
    "clip": clip_eigenvalues,
    "max-norm": nearest_in_max_norm,
}
SOLVERS: dict[Solver, Callable[[Floats, Floats], Iterable[Fit | None]]] = {
    "glasso": glasso_path,
    "clime": clime_path,
    "nodewise": nodewise_path,
}
