"""A numba type that holds one number for each of `LANES` accounts, so that each sum is a vector instruction.

LLVM splits it into whatever vectors the CPU has. A *sheet* is a C-ordered float32 array, [rows, LANES].
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # Its own types would have callers pass the first argument too.

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")


@register_model(_Lanes)
class _Layout(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    assert signature.args[0] == types.float32[:, ::1], "not a sheet"
    sheet = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(builder.bitcast(sheet.data, _VECTOR.as_pointer()), [values[1]])


def _vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A plain number goes into every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _binary(emit: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(signature.args, values, strict=True)
            return emit(builder, *(_vector(context, builder, *pair) for pair in pairs))

        return _LANES(left, right), generate

    return operation


@intrinsic
def load(_: Any, sheet: Any, row: Any) -> Any:
    return _LANES(sheet, types.intp), lambda *call: call[1].load(_row(*call), align=4)


@intrinsic
def store(_: Any, sheet: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return types.void(sheet, types.intp, _LANES), generate


@intrinsic
def every(_: Any, number: Any) -> Any:
    return _LANES(number), lambda context, builder, _, values: _vector(context, builder, number, values[0])


@intrinsic
def root(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f32"), values
        )

    return _LANES(_LANES), generate


@intrinsic
def prefetch(_: Any, table: Any, row: Any, column: Any) -> Any:
    """Start to fetch a cell of a C-ordered table, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cell = cgutils.get_item_pointer(
            context, builder, table, context.make_array(table)(context, builder, values[0]), values[1:]
        )
        arguments = [
            builder.bitcast(cell, cgutils.voidptr_t),
            *map(cgutils.int32_t, (0, 3, 1)),
        ]  # To read, soon.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(table, types.intp, types.intp), generate


larger = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
or_if_nan = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("==", a, a), a, b))


def _define(symbols: list[Any], instruction: str) -> None:
    # "contract" lets a product and a sum become one instruction.
    operation = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the same signature twice.
        return (lambda left, right: operation(left, right)) if _LANES in (left, right) else None

    for symbol in symbols:
        overload(symbol)(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul, operator.imul], "fmul")
_define([operator.truediv], "fdiv")
