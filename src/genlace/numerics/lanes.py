"""A row of 16 integers as one value inside a kernel, held in vector registers.

LLVM will not vectorise a short loop over lanes whose rows might overlap, so this spells the vectors
out. It splits them to fit whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16


class _Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes(int{bits})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.IntType(self.bits), LANES)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _row_pointer(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    first = builder.gep(data, [builder.mul(row, row.type(LANES))])
    return builder.bitcast(first, _Lanes(kind.dtype.bitwidth).vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """One row of a C-ordered integer array with `LANES` columns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_pointer(context, builder, array, *values), align=1)

    return _Lanes(array.dtype.bitwidth)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Write one row of such an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_pointer(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, _Lanes(array.dtype.bitwidth)), emit


@intrinsic
def repeat(_: Any, like: Any, number: Any) -> Any:
    """``number`` in every lane, as wide as the integers of an array or of other lanes."""
    kind = like if isinstance(like, _Lanes) else _Lanes(like.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(kind.vector(None), values[1], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _Lanes(32).vector(None))

    return kind(like, types.Integer.from_bitwidth(kind.bits)), emit


@intrinsic
def widen(_: Any, lanes: Any) -> Any:
    """The same numbers in twice the bits, for sums."""
    kind = _Lanes(2 * lanes.bits)
    return kind(lanes), lambda context, builder, signature, values: builder.sext(
        values[0], kind.vector
    )


@intrinsic
def order(_: Any, first: Any, second: Any) -> Any:
    """The smaller of the two in each lane, and the larger."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rising = builder.icmp_signed("<", *values)
        ordered = builder.select(rising, *values), builder.select(rising, *values[::-1])
        return context.make_tuple(builder, signature.return_type, ordered)

    return types.UniTuple(first, 2)(first, first), emit


def _teach(function: Callable[..., Any], build: Callable[..., Any]) -> None:
    """Make a Python operator work lane by lane."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, values: build(builder, *values)

    @overload(function, strict=False)
    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, _Lanes) else None


_teach(operator.add, ir.IRBuilder.add)
_teach(operator.sub, ir.IRBuilder.sub)
_teach(operator.mul, ir.IRBuilder.mul)
_teach(operator.and_, ir.IRBuilder.and_)
_teach(operator.or_, ir.IRBuilder.or_)
_teach(operator.lt, lambda builder, a, b: builder.zext(builder.icmp_signed("<", a, b), a.type))
