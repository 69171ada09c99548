"""What the splits and tests need from a kind of CCA."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from genlace.data.limits import Limit
from genlace.estimators.cca.splits import Blocks
from genlace.numerics.canonical import Weights
from genlace.numerics.types import Floats, Ints

SPARSITIES = (0.025, 0.3, 0.9)
"""False discovery rates to choose from. Features are only ever claimed at the first."""
FEATURE_PAIRS = Limit(
    20_000_000,
    "pairs of a genetic and a brain feature",
    "Group SNPs with --genes or a larger --window, or group voxels into regions.",
)


class Probe(NamedTuple):
    """One pair of weights, met with subjects that it never saw."""

    correlation: float
    left: Floats
    right: Floats
    """Held-out subjects x terms. The test statistic is the sum of ``left * right``."""
    studentised: bool = False
    """Divide it by the root of the sum of their squares."""


class Selection(Protocol):
    """The features that any fit selected, loaded."""

    def correlation(self, weights: Weights, subjects: Ints) -> float:
        """The correlation of the two weighted sums among these subjects."""
        ...

    def probe(self, weights: Weights, held_out: Ints, training: Ints) -> Probe:
        """Meet weights from ``training`` with the ``held_out`` subjects."""
        ...


class Method(Protocol):
    """Distance or linear CCA on a cohort in blocks."""

    @property
    def levels(self) -> Sequence[float]:
        """Values of the tuning parameter, the most cautious first."""
        ...

    def sums(self, blocks: Blocks) -> Floats:
        """Features x features: these blocks' share of the correlations over everyone."""
        ...

    def fit(self, sums: Floats, blocks: Blocks, level: float, n_components: int) -> Weights:
        """Features x components, from ``sums(blocks)``."""
        ...

    def agreement(self, sums: Floats, weights: Weights) -> float:
        """The share of the weighted sums' correlation that ``sums`` holds."""
        ...

    def conclude(self, sums: Floats, reference: Weights, consensus: Weights) -> Weights:
        """The weights to report, from a fit to everyone and the mean of the splits' fits."""
        ...

    def select(self, x: Ints, y: Ints) -> Selection:
        """Load these features. The answer takes weight vectors over them alone."""
        ...

    def refitter(self) -> Callable[[Ints, int], Floats]:
        """A picklable function of an order of the brain's rows and a number of components.

        It gives the training correlations, as levels x components.
        """
        ...
