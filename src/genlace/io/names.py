"""What to call files in a result, which is passed on without the folders around them."""

import os
from collections.abc import Sequence
from pathlib import Path


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """The shortest endings that tell the paths apart.

    >>> distinct_names([Path("/study/a/graph"), Path("/study/b/graph")])
    ['a/graph', 'b/graph']
    """
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100  Links stay.
    length = 1
    while len({own[-length:] for own in parts}) < len(set(parts)):
        length += 1
    return [Path(*own[-length:]).as_posix() for own in parts]
