"""Read numbers however a locale spells them, and tell them from text and from gaps."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genlace.numerics.types import Floats, Mask

_GAPS = (
    *("", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "missing", "none", "nd", "n.d."),
    *(".", "-", "--", "?", "\N{EN DASH}", "\N{EM DASH}", "\\n"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)
_MISSING = pa.array(
    sorted({case(gap) for gap in _GAPS for case in (str.lower, str.upper, str.title)} | {"NaN"}),
    pa.large_string(),
)
_GROUPED_BY_A_POINT = r"^[-+]?[1-9]\d?\d?\.\d\d\d$"
# The delimiters that spreadsheets write where a point groups thousands.
_LEAST_BESIDE_THOUSANDS = {";": 10, "\t": 100}
_SAMPLE_CELLS = 1_000
_SPACERS = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_FULL_WIDTH = "^[\N{FULLWIDTH PLUS SIGN}-\N{FULLWIDTH DIGIT NINE}.,-]+$"


def _number_pattern(decimal: str, grouping: str) -> str:
    whole = rf"(\d+|[1-9]\d?\d?(({grouping}|{_SPACERS})\d\d\d)+)"
    return rf"^[-+]?({whole}({decimal}\d*)?|{decimal}\d+)([eE][-+]?\d+)?$"


_WITH_POINT = _number_pattern(r"\.", ",")
_WITH_COMMA = _number_pattern(",", r"\.")


@dataclass(frozen=True, eq=False)
class Numbers:
    """A block of cells, rows x columns, as numbers."""

    values: Floats
    """NaN where a cell is missing or is text."""
    text: Mask
    undecided: Mask
    """Cells such as 1,234, where nothing shows whether the mark is a decimal one."""


def is_missing(cells: pa.Array) -> Mask:
    """Which cells hold one of the usual spellings of a missing value."""
    return _mask(pc.is_in(cells, _MISSING))


def is_number(cells: pa.Array) -> Mask:
    """Which cells are numbers in some locale."""
    return _mask(pc.match_substring_regex(cells, f"{_WITH_POINT}|{_WITH_COMMA}"))


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The cells' values, if every one is missing or a number as programs write it."""
    doubtful = np.flatnonzero(~_ends_with_digit(cells))
    present = np.ones(len(cells), bool)
    present[doubtful] = ~is_missing(cells.take(doubtful))
    try:
        values = _cast(cells, present)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def points_may_group(cells: pa.Array) -> bool:
    """Whether some cells have a point, and none shows that it is no thousands separator."""
    dotted = np.flatnonzero(_mask(pc.match_substring(cells, ".")) & _ends_with_digit(cells))
    sample = cells.take(dotted[:_SAMPLE_CELLS])
    return bool(pc.all(pc.match_substring_regex(sample, _GROUPED_BY_A_POINT)).as_py())


def local_numbers(cells: pa.Array, width: int, delimiter: str | None) -> Numbers:
    """Read cells that may hold text, decimal commas and thousands separators.

    A cell such as 1.234 or 1,234 follows the other cells of its column, or else those of the
    table, or else the ``delimiter``: semicolons come with decimal commas.
    """
    cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    # Only these cells, since the same normal form would turn 10² into 102.
    if _mask(wide := pc.match_substring_regex(cells, _FULL_WIDTH)).any():
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    point, comma = (
        _mask(pc.match_substring_regex(cells, pattern)).reshape(-1, width)
        for pattern in (_WITH_POINT, _WITH_COMMA)
    )
    has_comma = _mask(pc.match_substring(cells, ",")).reshape(-1, width)
    either = point & comma
    leaning = np.sign((comma & ~point).sum(axis=0) - (point & ~comma).sum(axis=0))
    leaning = np.where(leaning != 0, leaning, np.sign(leaning.sum()))
    decimal_comma = (comma & ~point) | (either & (leaning > 0))
    unguided = either & has_comma & (leaning == 0)

    bare = pc.replace_substring_regex(cells, _SPACERS, "")
    respelled = pc.if_else(
        (decimal_comma | unguided).ravel(),
        pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", "."),
        pc.replace_substring(bare, ",", ""),
    )
    values = _cast(respelled, (point | comma).ravel()).reshape(-1, width)
    text = ~np.isfinite(values) & ~is_missing(cells).reshape(-1, width)
    undecided = unguided & (delimiter != ";")
    dotted = _mask(pc.match_substring_regex(cells, _GROUPED_BY_A_POINT)).reshape(-1, width)
    if delimiter in _LEAST_BESIDE_THOUSANDS:
        # 950 beside 1.020 suggests thousands. With no such cell, only the unit could be wrong.
        whole = either & ~dotted & (values >= _LEAST_BESIDE_THOUSANDS[delimiter]) & (values < 999)
        undecided |= dotted & (leaning == 0) & whole.any(axis=0)
    return Numbers(np.where(text, np.nan, values), text, undecided)


def _ends_with_digit(cells: pa.Array) -> Mask:
    """No spelling of missing does, and this is far quicker than looking each cell up."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    if not data:
        return np.zeros(len(cells), bool)
    return (np.diff(edges) > 0) & (np.frombuffer(data, np.uint8)[edges[1:] - 1] - ord("0") < 10)


def _cast(cells: pa.Array, present: Mask) -> Floats:
    if not present.all():
        cells = pc.if_else(present, cells, None)
    return np.asarray(pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False))


def _mask(flags: pa.Array) -> Mask:
    return np.asarray(flags.fill_null(False).to_numpy(zero_copy_only=False))
