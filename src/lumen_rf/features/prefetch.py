"""A hint that brings memory into the cache, for compiled loops."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LINE_BYTES = 64


def _prefetch(_typing: Any, address: Any) -> Any:
    """Start to read a cache line. Any address is safe, since the instruction never faults."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        read, keep, data = flag(0), flag(3), flag(1)
        builder.call(hint, [builder.inttoptr(arguments[0], pointer), read, keep, data])

    return types.void(types.uintp), generate


prefetch: Any = intrinsic(_prefetch)
