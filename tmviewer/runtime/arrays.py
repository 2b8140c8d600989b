"""Array type aliases, and the decorator that compiles numeric kernels."""

# numba is slow to load, and commands that compile nothing should start at once.
__lazy_modules__ = ["numba"]

from collections import defaultdict
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import DTypeLike, NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
RecordArray = NDArray[Any]
"""A structured array."""
NameArray = NDArray[Any]
"""An array of `numpy.dtypes.StringDType`, whose items are `str`."""
NamedArrays = dict[str, NDArray[Any]]
Pixels = NDArray[np.uint8]
"""An image: (height, width) or (height, width, 3) in RGB order."""
Points = NDArray[np.float64]
"""(n, 2) positions as x, y, with y downwards."""

ArgumentType = type | tuple[DTypeLike, int]
"""A scalar type, or the dtype and dimension count of a writable, C-contiguous array."""

# No "nnan" or "ninf": kernels use both as values. No kernel is passed as a C function pointer.
_JIT_OPTIONS = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

declared_signatures: defaultdict[str, list[tuple[Any, tuple[Any, ...]]]] = defaultdict(list)
"""For each module name, its declared kernels with their numba argument types."""


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a hot loop, once per installation.

    Kernels are serial and release the GIL, so that our own workers run them side by side: numba's
    fallback threading layer aborts on concurrent use. Each NumPy function that a kernel calls is
    compiled too, so a plain loop in place of `max`, `full` or `searchsorted` compiles faster.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, **_JIT_OPTIONS)(function))


def compile_inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` into the kernels that call it. Called from Python, it is interpreted.

    This compiles faster than `compile_kernel`: it needs no Python wrapper and no cache entry.
    """
    return cast(Function, numba.extending.register_jitable(**_JIT_OPTIONS)(function))


def declare_signature[Function: Callable[..., Any]](
    *argument_types: ArgumentType,
) -> Callable[[Function], Function]:
    """Declare a kernel's `argument_types`, so that it can be compiled before its first call."""

    def register_dispatcher(dispatcher: Function) -> Function:
        examples = (
            np.empty((0,) * each[1], each[0]) if isinstance(each, tuple) else each()
            for each in argument_types
        )
        signature = tuple(map(numba.typeof, examples))
        declared_signatures[dispatcher.__module__].append((dispatcher, signature))
        return dispatcher

    return register_dispatcher
