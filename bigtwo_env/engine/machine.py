"""Ways to ask the processor for less work. None of them changes a result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64


@intrinsic
def unsigned(context: Any, index: Any) -> Any:
    """For an index that is never negative. It spares numba its test for one that counts from the end."""
    return types.uint64(types.int64), lambda context, builder, signature, values: values[0]


@intrinsic
def either(context: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` without a branch, for a condition that the processor cannot foresee."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), build


def build_prefetch(builder: Any, data: Any, offset: Any) -> None:
    place = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [offset])
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    reading, nearest, as_data = map(cgutils.int32_t, (0, 3, 1))
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [place, reading, nearest, as_data])


@intrinsic
def prefetch(context: Any, array: Any, offset: Any) -> Any:
    """Starts to load the byte at this offset into the cache. It reads nothing, so it may point past the array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        build_prefetch(builder, context.make_array(signature.args[0])(context, builder, values[0]).data, values[1])
        return context.get_dummy_value()

    return types.none(array, types.int64), build


@intrinsic
def never_inline(context: Any) -> Any:
    """Keeps the function that calls this out of its callers, whose loops then have the registers to themselves."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")  # numba hands it down from an `inline` caller.
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), build
