"""Let compiled code call a user's function, without being compiled anew for it.

Either kind of function is passed as a plain integer: a handle for Python, an address for numba.
"""

import weakref
from collections.abc import Callable
from typing import Any

import numba
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import intrinsic, is_jitted

from cmdp_core.compiling.jit import allocating_entry

_callbacks: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_compiled: list[Any] = []  # machine code reads from its Python objects, so they must outlive it


def handle_of(callback: Any) -> int:
    """A number for ``call_python``. It is good for as long as the caller keeps ``callback``."""
    _callbacks[id(callback)] = callback
    return id(callback)


def callback_of(handle: int) -> Any:
    return _callbacks[handle]


def _call(handle: int, arguments: tuple[Any, ...]) -> None:
    _callbacks[handle].call_back(*arguments)


@allocating_entry
def call_python(handle: int, arguments: tuple[Any, ...]) -> None:
    """Run ``callback.call_back(*arguments)``. It must not keep the arrays: they are lent."""
    with numba.objmode():
        _call(handle, arguments)


def is_compiled(function: Any) -> bool:
    """Did the user put ``numba.njit`` on it?"""
    return bool(is_jitted(function))


def address_of(
    name: str, function: Any, make_caller: Callable[[Any], Any], arguments: tuple[Any, ...]
) -> int:
    """Compile ``make_caller(function)`` for ``call_address``, with ``function`` inlined.

    It takes arrays like ``arguments``, but may write only to the last. It divides as NumPy does.
    """
    *inputs, output = map(numba.typeof, arguments)
    signature = numba.void(*(array.copy(readonly=True) for array in inputs), output)
    options = {**function.targetoptions, "error_model": "numpy", "forceinline": True}
    try:
        inlined = numba.jit(**options)(function.py_func)
        caller = numba.njit(signature)(make_caller(inlined))
    except NumbaError as error:
        raise ValueError(
            f"numba cannot compile {name}, whose arrays are read-only. Without numba.njit it runs "
            f"as plain Python. {error}"
        ) from None
    _compiled.append((inlined, caller))
    result = caller.overloads[signature.args]
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic
def call_address(typing_context: Any, address: Any, arguments: Any) -> Any:
    """``call_address(address, arguments)``, in compiled code. An exception passes through."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, kinds = context.call_conv, list(arguments)
        pointer = convention.get_function_type(numba.void, kinds).as_pointer()
        function, given = builder.inttoptr(values[0], pointer), values[1]
        status, _ = convention.call_function(
            builder, function, numba.void, kinds, cgutils.unpack_tuple(builder, given)
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return numba.void(address, arguments), generate
